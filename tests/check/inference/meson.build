inference_dep = declare_dependency(
  compile_args: '-DFIXTURE_FILES_ONLY',
  include_directories: include_directories('../../model', '../../../gst/device/abi'),
  dependencies: support_dep,
)
inference_support = static_library('inference-support',
  '../../model/fixture.c', 'camera.c', 'traffic.c',
  dependencies: inference_dep,
)

foreach name, suites : {
  'batching': ['threads'],
  'cameras': ['threads'],
  'main-job': [],
  'skipping': ['threads'],
  'streaming': ['threads'],
}
  program = executable(name, name + '.c',
    link_with: inference_support,
    dependencies: inference_dep,
  )
  check_programs += {'name': name, 'program': program, 'suites': ['inference'] + suites}
endforeach
