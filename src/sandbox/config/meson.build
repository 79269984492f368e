config_sources = files(
  'boundary.c',
  'cache.c',
  'custody.c',
  'files.c',
  'options.c',
  'origin.c',
  'seat.c',
  'secret.c',
  'settings.c',
  'writable.c',
)
