support_needs = [
  check_dep,
  gst_deps,
  fixture_dep,
  dependency('gstreamer-controller-1.0', include_type: 'system'),
]
support_include = [include_directories('.', '../../../gst/device/abi'), simulator_include]
support_dep = declare_dependency(
  link_with: static_library('support',
    'array.c', 'camera.c', 'frame.c', 'harness.c', 'number.c', 'picture.c', 'stream.c', 'support.c',
    'traffic.c', 'values.c',
    include_directories: support_include,
    dependencies: support_needs,
  ),
  include_directories: support_include,
  dependencies: support_needs,
)

if 'thread' in get_option('b_sanitize')
  support_dep = declare_dependency(
    link_whole: static_library('tsan-glib', 'tsan-glib.c', c_args: '-D_GNU_SOURCE', dependencies: support_needs),
    link_args: '-Wl,--export-dynamic',
    dependencies: support_dep,
  )
endif
