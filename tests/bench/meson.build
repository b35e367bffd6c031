bench_dep = declare_dependency(
  include_directories: [library_include, simulator_include],
  dependencies: [check_dep, gst_deps],
)
feed = static_library('feed', 'feed.c', 'measure.c', dependencies: bench_dep)

foreach name : ['cpu-time', 'footprint', 'kernel-time', 'model-alone', 'stream-rate']
  executable(name, f'@name@.c',
    link_with: feed,
    dependencies: [bench_dep, onnxruntime],
    export_dynamic: true,
  )
endforeach
foreach name, helpers : {'interface-time': [], 'soak': ['gauges.c']}
  executable(name, f'@name@.c', helpers, link_with: feed, dependencies: [api_dep, bench_dep])
endforeach
