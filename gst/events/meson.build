library_sources += files('events.c')
