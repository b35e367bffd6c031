library_sources += files('assignment.c', 'report.c', 'sieve.c', 'tracker.c')
