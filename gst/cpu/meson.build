vectorised_sources += files('dispatch.c', 'weights.c')

# Built for each level of the instruction set.
loop_sources = files(
  'argmax-cpu.c',
  'brightness-cpu.c',
  'convert-cpu.c',
  'pick-cpu.c',
  'resize-cpu.c',
)
