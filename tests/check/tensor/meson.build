tensor_dep = declare_dependency(
  compile_args: '-DFIXTURE_FILES_ONLY',
  include_directories: include_directories('../../model'),
  dependencies: support_dep,
)
tensor_support = static_library('tensor-support',
  '../../model/fixture.c', 'array.c', 'frame.c',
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
