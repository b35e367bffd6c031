library_sources += files('marks.c', 'mask.c', 'regions.c')
vectorised_sources += files('background.c', 'light.c', 'watcher.c')
