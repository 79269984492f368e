git_sources = files(
  'copies.c',
  'directory.c',
  'entries.c',
  'harmless.c',
  'hooks.c',
  'reconcile.c',
  'remotes.c',
  'settings.c',
  'store.c',
)
