subdir('model')

library_include = [include_directories('.', 'device/abi'), hip_include]
hipvision_library = static_library('hipvision',
  files('error.c', 'tensor/shape.c', 'video/preprocess.c'), model_sources,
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
