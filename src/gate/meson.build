gate_sources = files(
  'admit.c',
  'claims.c',
  'decision.c',
  'gate.c',
  'sections.c',
  'summary.c',
  'warnings.c',
)
