library_sources += files(
  'format.c',
  'frame.c',
  'geometry.c',
  'outlet.c',
  'preprocess.c',
)
