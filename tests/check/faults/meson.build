foreach name, sources : {'full-device': [], 'injection': ['digest.c'], 'limits': []}
  program = executable(name, name + '.c', sources, dependencies: support_dep)
  check_programs += {'name': name, 'program': program, 'suites': ['faults']}
endforeach

executable('growth', 'growth.c', dependencies: support_dep)
