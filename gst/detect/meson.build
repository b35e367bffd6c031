library_sources += files(
  'choice.c',
  'detect-op.c',
  'reading.c',
)
vectorised_sources += files('detect-cpu.c')
