gate_sources = files(
  'claims.c',
  'decision.c',
  'gate.c',
  'summary.c',
)
