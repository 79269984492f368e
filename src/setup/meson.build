setup_sources = files(
  'needs.c',
  'registries.c',
  'saved.c',
  'survey.c',
)
