motion_support = static_library('motion-support', 'scenes.c', dependencies: support_dep)

foreach name : ['motion', 'motion-mask']
  program = executable(name, name + '.c', link_with: motion_support, dependencies: support_dep)
  check_programs += {'name': name, 'program': program, 'suites': ['motion']}
endforeach
