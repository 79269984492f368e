home_sources = files(
  'carry.c',
  'filter.c',
  'filter_toml.c',
  'filter_xml.c',
  'home.c',
  'placeholders.c',
  'reach.c',
  'seat_files.c',
  'seats.c',
  'tool_files.c',
)
