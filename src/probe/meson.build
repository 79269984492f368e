probe_sources = files(
  'cache.c',
  'checks.c',
  'claims.c',
  'failure.c',
  'finding.c',
  'inventory.c',
  'launch.c',
  'record.c',
  'result.c',
  'search.c',
  'select.c',
)
