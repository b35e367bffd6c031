detect_support = static_library('detect-support', 'found.c', dependencies: support_dep)

foreach name : ['detect-formats', 'detect-places', 'detect-random', 'detect-yolox']
  program = executable(name, name + '.c', link_with: detect_support, dependencies: support_dep)
  check_programs += {'name': name, 'program': program, 'suites': ['detect']}
endforeach
