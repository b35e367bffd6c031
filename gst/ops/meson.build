vectorised_sources += files(
  'argmax-op.c',
  'brightness-op.c',
  'classify-op.c',
  'convert-op.c',
  'copy-op.c',
  'counter.c',
  'exposure-op.c',
  'isinf-op.c',
  'mask-op.c',
  'multinomial-op.c',
  'scratch.c',
)
