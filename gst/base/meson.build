library_sources += files(
  'context.c',
  'decoder.c',
  'element.c',
  'level-properties.c',
  'negotiation.c',
  'operator.c',
  'preprocess-properties.c',
  'properties.c',
)
