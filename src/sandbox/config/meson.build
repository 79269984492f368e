config_sources = files(
  'boundary.c',
  'custody.c',
  'files.c',
  'options.c',
  'seat.c',
  'settings.c',
)
