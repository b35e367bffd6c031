hip_include = include_directories('.')

# The kernels are compiled at run time, from the copy of their source that this embeds.
kernel_sources = import('gnome').compile_resources('kernel-sources', 'sources.xml',
  c_name: 'hv_kernel_sources',
)
