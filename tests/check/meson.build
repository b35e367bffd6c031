subdir('support')

sanitized = get_option('b_sanitize') not in ['', 'none']
common_env = {
  'GST_PLUGIN_PATH': plugin_dir,
  'HV_SHARED_DATA': meson.project_source_root() / '../shared/data',
  'XDG_CACHE_HOME': meson.current_build_dir() / 'cache',
  'LSAN_OPTIONS': 'suppressions=' + meson.current_source_dir() / 'support/leaks.supp',
  # The plugin scanner is built without sanitizers, and cannot load what is built with them.
  'GST_REGISTRY_FORK': sanitized ? 'no' : 'yes',
}
standin = {'GST_HIPVISION_ONNXRUNTIME': onnxruntime_standin.full_path()}

# What the suites run in. The registries differ, as upstream's hip plugin registers its elements only
# where it finds a device.
backends = {}
cpu = {'HV_TEST_BACKEND': 'cpu'} + standin
foreach name, settings : {
  'cpu': cpu,
  'cpu-avx2': cpu + {'GST_HIPVISION_CPU': 'avx2'},
  'cpu-baseline': cpu + {'GST_HIPVISION_CPU': 'baseline'},
  'sim32': {'HV_TEST_BACKEND': 'simulator', 'HIPSIM_LANES': '32', 'HIPSIM_DEVICES': '2'} + standin,
  'sim64': {'HV_TEST_BACKEND': 'simulator', 'HIPSIM_LANES': '64', 'HIPSIM_DEVICES': '2'} + standin,
  'gpu': {'HV_TEST_BACKEND': 'gpu'},
}
  env = environment(common_env + settings + {'GST_REGISTRY': meson.current_build_dir() / f'@name@.registry'})
  # Of a GRecMutex's own pthread calls, the suppressions hide some locks but not their unlocks.
  env.append('TSAN_OPTIONS', 'report_mutex_bugs=0',
    'suppressions=' + meson.current_source_dir() / 'support/threads.supp',
  )
  env.append('LD_LIBRARY_PATH', gst_libdir)
  if name.startswith('sim')
    env.prepend('LD_LIBRARY_PATH', simulator_dir)
    env.set('CUDA_VISIBLE_DEVICES', '')
  endif
  backends += {name: env}
endforeach

# Meson puts the folder of a library that a test depends on on its library path, where the simulator
# would hide a real GPU.
test_depends = [
  plugin,
  custom_target(output: 'stand-ins.stamp', command: ['touch', '@OUTPUT@'],
    depends: [simulator_libs, onnxruntime_standin],
  ),
]

# Each folder adds {'name': ..., 'program': ..., 'suites': [...]} for its gst-check programs.
check_programs = []
subdir('video')
subdir('tensor')
subdir('inference')
subdir('detect')
subdir('cascade')
subdir('motion')
subdir('track')
subdir('overlay')
subdir('events')
subdir('embed')
subdir('faults')
subdir('life')

# Their CPU loops are built for each level of the instruction set, so they run at the lower ones too.
vectorised = ['argmax', 'brightness-frames', 'brightness-tensors', 'convert-pixels']

# Only kernels can tell the width of a wave, and these check the values of every kernel. No address
# depends on that width, so sanitizers have no more to find with 64 lanes.
of_kernels = [
  'argmax', 'batching', 'brightness-auto', 'brightness-frames', 'brightness-tensors', 'classify',
  'convert-pixels', 'detect-formats', 'detect-random', 'isinf', 'mask', 'motion', 'multinomial',
  'overlay-pixels', 'ranking', 'regions-objects',
]

foreach check : check_programs
  levels = check['name'] in vectorised ? ['cpu-avx2', 'cpu-baseline'] : []
  wide = check['name'] in of_kernels and not sanitized ? ['sim64'] : []
  foreach backend : ['cpu', 'sim32', 'gpu'] + wide + levels
    test(check['name'] + '-' + backend, check['program'],
      env: backends[backend],
      depends: test_depends,
      suite: [backend.split('-')[0]] + check.get('suites', []),
      timeout: 1200,
    )
  endforeach
endforeach
