journal_sources = files(
  'audit.c',
  'chain.c',
  'ending.c',
  'journal.c',
  'retention.c',
  'seal.c',
)
