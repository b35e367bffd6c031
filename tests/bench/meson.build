feed = static_library('feed', 'feed.c',
  include_directories: library_include,
  dependencies: [check_dep, gst_deps],
)
foreach name : ['cpu-time', 'footprint', 'kernel-time', 'model-alone', 'stream-rate']
  executable(name, f'@name@.c',
    link_with: feed,
    include_directories: library_include,
    dependencies: [check_dep, gst_deps, onnxruntime, dependency('dl')],
    export_dynamic: true,
  )
endforeach
executable('interface-time', 'interface-time.c', dependencies: [api_dep, check_dep])
executable('soak', 'soak.c', 'gauges.c',
  link_with: feed,
  include_directories: [library_include, simulator_include],
  dependencies: [api_dep, check_dep, gst_deps],
)
