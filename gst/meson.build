# Each folder adds its files to one of these. The second is built with cpu_args.
library_sources = files('error.c', 'files.c', 'pipeline.c', 'status.c')
vectorised_sources = []
foreach folder : ['base', 'cpu', 'detect', 'device', 'events', 'inference', 'model', 'motion',
                  'ops', 'overlay', 'results', 'tensor', 'track', 'video']
  subdir(folder)
endforeach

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
# A short loop that straddles a cache line runs up to a half slower.
loop_args += cc.get_supported_arguments('-falign-loops=64')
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
    loop_sources,
    c_args: [cpu_args, loop_args, args, f'-DHV_CPU_LEVEL=@level@'],
    include_directories: library_include,
    dependencies: gst_deps,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach
operations = static_library('operations',
  vectorised_sources,
  c_args: cpu_args,
  include_directories: library_include,
  dependencies: gst_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

hipvision_library = static_library('hipvision',
  library_sources, kernel_sources,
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
