library_sources += files(
  'caps.c',
  'image-caps.c',
  'regions.c',
  'shape.c',
  'tensor.c',
)
