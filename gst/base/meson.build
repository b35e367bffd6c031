library_sources += files(
  'context.c',
  'element.c',
  'negotiation.c',
  'operator.c',
  'preprocess-properties.c',
  'properties.c',
)
