simulator_dir = meson.current_build_dir()
simulator_include = include_directories('.')

simulator_args = ['-D_GNU_SOURCE', '-DG_LOG_DOMAIN="hipsim"']
simulator_deps = [
  dependency('glib-2.0', include_type: 'system'),
  dependency('threads'),
  dependency('dl'),
]
simulator_options = {
  'c_args': simulator_args,
  'dependencies': simulator_deps,
  'include_directories': simulator_include,
  'gnu_symbol_visibility': 'hidden',
}

# Kernels are sanitized as the project is, except that ThreadSanitizer cannot follow fibers.
# A misaligned access is fatal in every build.
sanitizers = '@0@'.format(get_option('b_sanitize'))
kernel_flags = ['-fsanitize=alignment']
if sanitizers.contains('address')
  kernel_flags += '-fsanitize=address'
  kernel_flags += cc.get_supported_arguments('-fsanitize-sections=hipsim_shared')
endif
if sanitizers.contains('undefined')
  kernel_flags += ['-fsanitize=undefined', '-fno-sanitize-recover=all']
else
  kernel_flags += '-fsanitize-undefined-trap-on-error'
endif
if sanitizers.contains('address') or sanitizers.contains('undefined')
  kernel_flags += ['-O1', '-g1', '-fno-omit-frame-pointer']
else
  kernel_flags += '-O2'
endif

embedded = {}
foreach file : ['compiler/language.h', 'compiler/entries.c', 'kernel-abi.h']
  text = fs.read(file).replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
  embedded += {file: f'"@text@"'}
endforeach
configure_file(output: 'toolchain-config.h', configuration: {
  'SIM_COMPILER_COMMAND': '"@0@"'.format('", "'.join(cc.cmd_array() + kernel_flags)),
  'SIM_LANGUAGE_TEXT': embedded['compiler/language.h'],
  'SIM_KERNEL_ABI_TEXT': embedded['kernel-abi.h'],
  'SIM_ENTRIES_TEXT': embedded['compiler/entries.c'],
})

simulator_grid = static_library('hipsim-grid', 'runtime/grid.c',
  kwargs: simulator_options + {'c_args': simulator_args + ['-O2', '-fno-sanitize=all']},
  pic: true,
)

# It is never unloaded, so that hooks stay valid for the life of the process.
simulator_runtime = shared_library('amdhip64',
  'runtime/copy.c', 'runtime/device.c', 'runtime/event.c', 'runtime/memory.c',
  'runtime/module.c', 'runtime/state.c', 'runtime/stream.c',
  kwargs: simulator_options,
  link_with: simulator_grid,
  link_args: '-Wl,-z,nodelete',
  soversion: '7',
)
simulator_compiler = shared_library('hiprtc',
  'compiler/entries.c', 'compiler/hiprtc.c', 'compiler/toolchain.c',
  kwargs: simulator_options,
  link_with: simulator_runtime,
  soversion: '7',
)
simulator_libs = [simulator_runtime, simulator_compiler]

onnxruntime_libdir = gst_libdir
if get_option('onnxruntime_prefix') != ''
  onnxruntime_libdir = get_option('onnxruntime_prefix') / 'lib'
endif
onnxruntime_standin = shared_library('onnxruntime-standin',
  'onnxruntime/control.c', 'onnxruntime/entry.c', 'onnxruntime/tensors.c',
  kwargs: simulator_options + {
    'c_args': [simulator_args, f'-DSTANDIN_LIBRARY_DIR="@onnxruntime_libdir@"'],
    'dependencies': [simulator_deps, onnxruntime],
  },
  link_args: '-Wl,-z,nodelete',
)

subdir('self-test')
