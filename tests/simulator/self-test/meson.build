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

hip_plugin = dependency('gstreamer-1.0').get_variable('pluginsdir') / 'libgsthip.so'
test('simulator-upstream',
  executable('test-simulator-upstream', 'upstream.c',
    c_args: f'-DHIP_PLUGIN="@hip_plugin@"',
    dependencies: [gst_deps, check_dep, simulator_deps],
    include_directories: simulator_include,
  ),
  depends: simulator_libs,
  env: {'LD_LIBRARY_PATH': simulator_dir, 'GST_REGISTRY_DISABLE': 'yes'},
  suite: 'simulator',
)
