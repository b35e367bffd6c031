inference_dep = declare_dependency(
  include_directories: include_directories('../../../gst/device/abi'),
  dependencies: [support_dep, fixture_dep],
)
inference_support = static_library('inference-support',
  'camera.c', 'traffic.c',
  dependencies: inference_dep,
)

tsan_glib = []
if '@0@'.format(get_option('b_sanitize')).contains('thread')
  tsan_glib = static_library('tsan-glib', 'tsan-glib.c', c_args: '-D_GNU_SOURCE', dependencies: gst_deps)
endif

foreach name, suites : {
  'batching': ['threads'],
  'cameras': ['threads'],
  'devices': ['threads'],
  'loading': ['threads'],
  'main-job': [],
  'process': [],
  'ranking': ['threads'],
  'skipping': ['threads'],
  'streaming': ['threads'],
}
  program = executable(name, name + '.c',
    link_with: inference_support,
    link_whole: tsan_glib,
    export_dynamic: true,
    dependencies: inference_dep,
  )
  check_programs += {'name': name, 'program': program, 'suites': ['inference'] + suites}
endforeach
