faults_dep = declare_dependency(
  include_directories: '../inference',
  link_with: inference_support,
  dependencies: inference_dep,
)

foreach name, sources : {'full-device': [], 'injection': ['digest.c'], 'limits': []}
  program = executable(name, name + '.c', sources, dependencies: faults_dep)
  check_programs += {'name': name, 'program': program, 'suites': ['faults']}
endforeach

executable('growth', 'growth.c', dependencies: faults_dep)
