library_sources += files(
  'classes.c',
  'objects.c',
)
