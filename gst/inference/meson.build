library_sources += files(
  'batch.c',
  'graph.c',
  'lane.c',
  'plan.c',
  'ports.c',
  'runner.c',
  'runtime.c',
  'session.c',
  'status.c',
  'wish.c',
)
