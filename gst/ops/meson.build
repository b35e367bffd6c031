vectorised_sources += files(
  'argmax-op.c',
  'brightness-op.c',
  'classify-op.c',
  'convert-op.c',
  'copy-op.c',
  'counter.c',
  'cpu-weights.c',
  'cpu.c',
  'exposure-op.c',
  'isinf-op.c',
  'mask-op.c',
  'multinomial-op.c',
  'scratch.c',
)

# Built for each level of the instruction set.
loop_sources = files(
  'argmax-cpu.c',
  'brightness-cpu.c',
  'convert-cpu.c',
  'pick-cpu.c',
  'resize-cpu.c',
)
