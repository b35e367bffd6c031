foreach name : [
  'argmax',
  'classify',
  'huge',
  'isinf',
  'mask',
  'multinomial',
  'onnx-node',
  'refusals',
  'results',
  'transport',
]
  program = executable(name, name + '.c', dependencies: support_dep)
  check_programs += {'name': name, 'program': program, 'suites': ['tensor']}
endforeach
