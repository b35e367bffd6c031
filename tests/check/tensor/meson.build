tensor_support = static_library('tensor-support', 'array.c', dependencies: support_dep)

foreach name : [
  'argmax',
  'huge',
  'isinf',
]
  program = executable(name, name + '.c',
    link_with: tensor_support,
    dependencies: support_dep,
  )
  check_programs += {'name': name, 'program': program, 'suites': ['tensor']}
endforeach
