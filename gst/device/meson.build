library_sources += files(
  'cache.c',
  'compiler.c',
  'device.c',
  'job.c',
  'kernel.c',
  'memory.c',
  'stream.c',
  'threaded-copy.c',
)
