library_sources += files(
  'cache.c',
  'compiler.c',
  'device.c',
  'job.c',
  'kernel.c',
  'map.c',
  'memory.c',
  'pool.c',
  'stream.c',
  'threaded-copy.c',
)
