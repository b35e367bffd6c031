cascade_support = static_library('cascade-support', 'boxes.c', 'rows.c', dependencies: support_dep)

foreach name, suites : {
  'nvr-job': [],
  'real-cascade': [],
  'regions-motion': [],
  'regions-objects': [],
  'second-model': ['threads'],
}
  program = executable(name, name + '.c',
    link_with: [cascade_support, video_support],
    dependencies: support_dep,
  )
  check_programs += {'name': name, 'program': program, 'suites': ['cascade'] + suites}
endforeach
