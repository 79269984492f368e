journal_sources = files(
  'ending.c',
  'journal.c',
)
