# The elements are built into the library: see api/meson.build.
plugin = shared_library('gsthipvision', 'plugin.c',
  dependencies: api_dep,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: f'$ORIGIN/..:@gst_libdir@',
)
plugin_dir = meson.current_build_dir()
