tensor_dep = [support_dep, fixture_dep]
tensor_support = static_library('tensor-support',
  'array.c', 'frame.c',
  dependencies: tensor_dep,
)

foreach name : [
  'argmax',
  'classify',
  'eventsink',
  'huge',
  'isinf',
  'mask',
  'multinomial',
  'onnx-node',
  'refusals',
  'results',
  'transport',
]
  program = executable(name, name + '.c',
    link_with: tensor_support,
    dependencies: tensor_dep,
  )
  check_programs += {'name': name, 'program': program, 'suites': ['tensor']}
endforeach
