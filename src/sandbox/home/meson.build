home_sources = files(
  'carry.c',
  'home.c',
  'placeholders.c',
  'seat_files.c',
)
