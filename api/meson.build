# The shared library holds all the code, the elements too, so that the plugin and an application
# have the same types, devices and pools.
element_sources = []
foreach name : ['argmax', 'brightness', 'classify', 'detect', 'elements', 'eventsink', 'inference',
                'isinf', 'motion', 'multinomial', 'overlay', 'shape', 'tensorconvert', 'track']
  element_sources += files(f'../elements/@name@.c')
endforeach

api_headers = files(
  'include/gst/hipvision/hipvision.h',
  'include/gst/hipvision/prelude.h',
  'include/gst/hipvision/results.h',
  'include/gst/hipvision/tensor.h',
)
api_include = include_directories('include')
gst_core = dependency('gstreamer-1.0', include_type: 'system')

api_library = shared_library('gsthipvision-1.0',
  'dlpack.c', 'export.c', 'import.c', 'results.c', 'tensor.c', element_sources,
  include_directories: api_include,
  dependencies: [library_dep, onnxruntime, dlpack],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  soversion: '0',
  install: true,
  install_rpath: gst_libdir,
)
api_dep = declare_dependency(
  link_with: api_library,
  include_directories: api_include,
  dependencies: [gst_core, dlpack],
)
api_dir = meson.current_build_dir()

install_headers(api_headers, subdir: 'gstreamer-1.0/gst/hipvision')
import('pkgconfig').generate(api_library,
  name: 'gstreamer-hipvision-1.0',
  description: 'The tensors and results of the hipvision elements, for applications',
  filebase: 'gstreamer-hipvision-1.0',
  requires: 'gstreamer-1.0',
  subdirs: 'gstreamer-1.0',
)

# The scanner runs a program that loads the library, and that program has no sanitizers.
introspection = get_option('introspection').disable_auto_if(get_option('b_sanitize') not in ['', 'none'])
typelib = []
if dependency('gobject-introspection-1.0', required: introspection).found()
  typelib = import('gnome').generate_gir(api_library,
    sources: api_headers,
    namespace: 'GstHipVision',
    nsversion: '1.0',
    identifier_prefix: 'GstHipVision',
    symbol_prefix: 'gst_hip_vision',
    header: 'gst/hipvision/hipvision.h',
    export_packages: 'gstreamer-hipvision-1.0',
    includes: 'Gst-1.0',
    extra_args: '--quiet',
    fatal_warnings: get_option('werror'),
    install: true,
  )
endif
