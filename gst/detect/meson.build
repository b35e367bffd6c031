library_sources += files(
  'choice.c',
  'detect-op.c',
  'reading.c',
  'vocabulary.c',
)
vectorised_sources += files('detect-cpu.c')
