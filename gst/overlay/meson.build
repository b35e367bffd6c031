library_sources += files('lettering.c', 'painter.c', 'palette.c', 'scene.c')
vectorised_sources += files('painter-rows.c')
