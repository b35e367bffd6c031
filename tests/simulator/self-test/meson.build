simulator_test = executable('test-simulator', 'common.c', 'kernels.c', 'runtime.c',
  kwargs: simulator_options,
  link_with: simulator_libs,
)
foreach lanes : ['32', '64']
  test(f'simulator-@lanes@', simulator_test,
    env: {'HIPSIM_LANES': lanes, 'HIPSIM_DEVICES': '2'},
    suite: 'simulator',
    timeout: 120,
  )
endforeach

# UBSan loads the system's libstdc++ first, which may be too old for GStreamer's own prefix.
library_path = [simulator_dir]
if sanitizers.contains('undefined')
  library_path += gst_libdir
endif

hip_plugin = dependency('gstreamer-1.0').get_variable('pluginsdir') / 'libgsthip.so'
test('simulator-upstream',
  executable('test-simulator-upstream', 'upstream.c',
    c_args: f'-DHIP_PLUGIN="@hip_plugin@"',
    dependencies: [gst_deps, check_dep, simulator_deps],
    include_directories: simulator_include,
  ),
  depends: simulator_libs,
  env: {'LD_LIBRARY_PATH': ':'.join(library_path), 'GST_REGISTRY_DISABLE': 'yes'},
  suite: 'simulator',
  timeout: 120,
)

test('onnxruntime-standin',
  executable('test-onnxruntime-standin', 'standin.c',
    dependencies: [simulator_deps, onnxruntime],
    include_directories: simulator_include,
  ),
  args: [onnxruntime_standin, simulator_runtime],
  env: {'LD_LIBRARY_PATH': ':'.join(library_path), 'HIPSIM_DEVICES': '1'},
  suite: 'simulator',
  timeout: 120,
)
