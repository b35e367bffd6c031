element_library = static_library('elements',
  files('argmax.c', 'brightness.c', 'classify.c', 'detect.c', 'eventsink.c', 'inference.c',
        'isinf.c', 'motion.c', 'multinomial.c', 'overlay.c', 'plugin.c', 'shape.c',
        'tensorconvert.c', 'track.c'),
  dependencies: [library_dep, onnxruntime],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

plugin = shared_library('gsthipvision',
  link_whole: element_library,
  dependencies: library_dep,
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: gst_libdir,
)
plugin_dir = meson.current_build_dir()
