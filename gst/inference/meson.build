library_sources += files(
  'batch.c',
  'graph.c',
  'lane.c',
  'model-cache.c',
  'plan.c',
  'ports.c',
  'runner.c',
  'runtime.c',
  'session.c',
  'wish.c',
)
