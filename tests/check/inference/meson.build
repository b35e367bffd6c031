inference_dep = declare_dependency(
  compile_args: '-DFIXTURE_FILES_ONLY',
  include_directories: include_directories('../../model', '../../../gst/device/abi'),
  dependencies: [support_dep, dependency('gstreamer-app-1.0', include_type: 'system')],
)
inference_support = static_library('inference-support',
  '../../model/fixture.c', 'traffic.c',
  dependencies: inference_dep,
)

foreach name, suites : {
  'main-job': [],
}
  program = executable(name, name + '.c',
    link_with: inference_support,
    dependencies: inference_dep,
  )
  check_programs += {'name': name, 'program': program, 'suites': ['inference'] + suites}
endforeach
