foreach name, suites : {
  'batching': ['threads'],
  'cameras': ['threads'],
  'devices': ['threads'],
  'loading': ['threads'],
  'main-job': [],
  'process': [],
  'ranking': ['threads'],
  'skipping': ['threads'],
  'streaming': ['threads'],
}
  program = executable(name, name + '.c', dependencies: support_dep)
  check_programs += {'name': name, 'program': program, 'suites': ['inference'] + suites}
endforeach
