setup_sources = files(
  'git_setting.c',
  'needs.c',
  'project.c',
  'registries.c',
  'saved.c',
  'survey.c',
  'tokens.c',
)
