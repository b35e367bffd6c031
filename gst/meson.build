subdir('model')

library_include = [include_directories('.', 'device/abi'), hip_include]

# The CPU back end's loops vectorise only where floats need not trap or set errno.
cpu_args = cc.get_supported_arguments('-O3', '-fno-trapping-math', '-fno-math-errno', '-Wno-psabi')
# ThreadSanitizer is not yet set up when the loader picks among a function's clones.
if 'thread' not in get_option('b_sanitize') and cc.links(
  '__attribute__((target_clones("arch=x86-64-v3", "default"))) static int f(void) { return 0; }'
  + 'int main(void) { return f(); }',
  name: 'function clones for x86-64-v3', werror: true)
  cpu_args += '-DHV_HAVE_CLONES'
endif
# The loops for all the types take long to compile with variables tracked, and minutes when they are
# both instrumented and fully optimised.
loop_args = get_option('debug') ? ['-g1'] : []
loop_args += get_option('b_sanitize') in ['', 'none'] ? [] : ['-O1']
cpu_levels = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mf16c', '-mtune=haswell']
  avx512 = ['-mavx512vbmi', '-mavx512vl', '-mavx512dq', '-mprefer-vector-width=512']
  cpu_levels += {'avx2': avx2, 'avx512': avx2 + avx512}
endif
cpu_loops = []
foreach level, args : cpu_levels
  cpu_loops += static_library(f'cpu-@level@',
    files('ops/argmax-cpu.c', 'ops/brightness-cpu.c', 'ops/convert-cpu.c', 'ops/pick-cpu.c',
          'ops/resize-cpu.c'),
    c_args: [cpu_args, loop_args, args, f'-DHV_CPU_LEVEL=@level@'],
    include_directories: library_include,
    dependencies: gst_deps,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach
operations = static_library('operations',
  files('ops/argmax-op.c', 'ops/brightness-op.c',
        'ops/classify-op.c', 'ops/convert-op.c', 'ops/copy-op.c',
        'ops/counter.c', 'ops/cpu.c', 'ops/cpu-weights.c',
        'ops/exposure-op.c', 'ops/isinf-op.c', 'ops/mask-op.c',
        'ops/multinomial-op.c'),
  c_args: cpu_args,
  include_directories: library_include,
  dependencies: gst_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

hipvision_library = static_library('hipvision',
  files(
    'error.c',
    'base/context.c', 'base/element.c', 'base/negotiation.c', 'base/operator.c',
    'base/preprocess-properties.c', 'base/properties.c',
    'device/cache.c', 'device/compiler.c', 'device/device.c', 'device/job.c', 'device/kernel.c',
    'device/memory.c', 'device/stream.c', 'device/threaded-copy.c',
    'inference/batch.c', 'inference/graph.c', 'inference/lane.c', 'inference/plan.c',
    'inference/ports.c',
    'inference/runner.c', 'inference/runtime.c', 'inference/session.c', 'inference/wish.c',
    'results/classes.c', 'results/events.c',
    'tensor/caps.c', 'tensor/image-caps.c', 'tensor/shape.c', 'tensor/tensor.c',
    'video/format.c', 'video/frame.c', 'video/geometry.c', 'video/outlet.c', 'video/preprocess.c',
  ),
  model_sources, kernel_sources,
  link_whole: [operations, cpu_loops],
  include_directories: library_include,
  dependencies: [gst_deps, onnxruntime],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
library_dep = declare_dependency(
  link_with: hipvision_library,
  include_directories: library_include,
  dependencies: gst_deps,
)
