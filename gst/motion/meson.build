library_sources += files('mask.c', 'regions.c')
vectorised_sources += files('background.c', 'light.c', 'watcher.c')
