nvr = executable('hipvision-nvr',
  'analysis.c', 'camera.c', 'config.c', 'events.c', 'main.c', 'storage.c', 'stream.c',
  dependencies: [
    dependency('gstreamer-1.0', version: gst_version, include_type: 'system'),
    dependency('gio-2.0', include_type: 'system'),
  ],
)
