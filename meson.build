project('gst-hipvision', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.3',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-DGST_USE_UNSTABLE_API',
  '-DHV_VERSION="@0@"'.format(meson.project_version()),
  '-DHV_AUTHORS="The gst-hipvision authors"',
  language: 'c',
)

# 1.28.1 loses a buffer's detection boxes when it copies the buffer.
gst_version = '>= 1.28.3'
gst_deps = [cc.find_library('m', required: false), dependency('dl')]
foreach name : ['', '-base', '-video', '-analytics', '-hip', '-cuda']
  gst_deps += dependency(f'gstreamer@name@-1.0', version: gst_version, include_type: 'system')
endforeach
gst_prefix = dependency('gstreamer-1.0').get_variable('prefix')
gst_libdir = dependency('gstreamer-1.0').get_variable('libdir')
gst_deps += dependency('glib-2.0', version: '>= 2.80', include_type: 'system')
foreach name : ['gio-2.0', 'gmodule-no-export-2.0', 'json-glib-1.0', 'libmosquitto', 'pangocairo']
  gst_deps += dependency(name, include_type: 'system')
endforeach

# Only the header: the library is opened at run time, so that users can bring any build of it.
# Few of its packages have a pkg-config file, and they differ in where they put the header.
onnxruntime = dependency('', required: false)
fs = import('fs')
foreach prefix : [get_option('onnxruntime_prefix'), gst_prefix, '/usr/local', '/usr']
  foreach folder : ['include', 'include/onnxruntime', 'include/onnxruntime/core/session']
    if not onnxruntime.found() and prefix != '' and fs.exists(prefix / folder / 'onnxruntime_c_api.h')
      onnxruntime = declare_dependency(compile_args: ['-isystem', prefix / folder])
    endif
  endforeach
endforeach
if not onnxruntime.found()
  error('onnxruntime_c_api.h was not found. Install the development package of ONNX Runtime,',
        'or unpack a release of it and name that folder with -Donnxruntime_prefix=')
endif

# DLPack is one header, with no pkg-config file.
dlpack = declare_dependency(compile_args: gst_prefix == '/usr' ? [] : ['-isystem', gst_prefix / 'include'])
if not cc.has_type('DLManagedTensorVersioned', prefix: '#include <dlpack/dlpack.h>', dependencies: dlpack)
  error('dlpack/dlpack.h of DLPack 1.0 or newer was not found. Install the package dlpack or libdlpack-dev')
endif

subdir('hip')
subdir('gst')
subdir('api')
subdir('elements')
subdir('python')
subdir('examples/nvr')
if get_option('tests')
  subdir('tests')
endif
