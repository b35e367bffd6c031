library_sources += files(
  'address.c',
  'file.c',
  'frames.c',
  'line.c',
  'moment.c',
  'mqtt.c',
  'outbox.c',
  'tracks.c',
  'zones.c',
)
