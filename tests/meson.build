check_dep = dependency('gstreamer-check-1.0', version: gst_version, include_type: 'system')

subdir('simulator')
subdir('model')
subdir('check')
subdir('python')
subdir('docs')
subdir('compile')
subdir('bench')
