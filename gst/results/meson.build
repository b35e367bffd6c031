library_sources += files(
  'classes.c',
  'marks.c',
  'objects.c',
)
