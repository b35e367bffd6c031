overlay_support = static_library('overlay-support', 'results.c', dependencies: support_dep)

foreach name, suites : {
  'overlay-fontless': [],
  'overlay-pixels': [],
  'overlay-stream': [],
  'overlay-text': ['threads'],
}
  program = executable(name, name + '.c', link_with: overlay_support, dependencies: support_dep)
  check_programs += {'name': name, 'program': program, 'suites': ['overlay'] + suites}
endforeach
