library_sources += files(
  'caps.c',
  'image-caps.c',
  'shape.c',
  'tensor.c',
)
