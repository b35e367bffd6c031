# For ./dev fuzz, which instruments the whole build, and so compiles only what the readers need.
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('readers', 'readers.c', model_sources,
    '../../gst/error.c', '../../gst/files.c', '../../gst/events/address.c', '../../gst/motion/mask.c',
    '../../gst/tensor/shape.c', '../../gst/video/preprocess.c',
    include_directories: library_include,
    dependencies: [gst_deps, fixture_dep],
    link_args: '-fsanitize=fuzzer',
  )
  executable('cameras', 'cameras.c', '../../examples/nvr/config.c',
    include_directories: '../../examples/nvr',
    dependencies: gst_deps,
    link_args: '-fsanitize=fuzzer',
  )
endif
