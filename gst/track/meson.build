library_sources += files('assignment.c', 'report.c', 'tracker.c')
