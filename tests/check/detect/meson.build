detect_support = static_library('detect-support',
  'found.c',
  include_directories: '../tensor',
  dependencies: tensor_dep,
)

foreach name : ['detect-formats', 'detect-places', 'detect-random', 'detect-yolox']
  program = executable(name, name + '.c',
    include_directories: '../tensor',
    link_with: [detect_support, tensor_support],
    dependencies: tensor_dep,
  )
  check_programs += {'name': name, 'program': program, 'suites': ['detect']}
endforeach
