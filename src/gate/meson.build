gate_sources = files(
  'admit.c',
  'agent_floor.c',
  'answer.c',
  'claims.c',
  'decision.c',
  'effective.c',
  'exposure.c',
  'gate.c',
  'objection.c',
  'sections.c',
  'summary.c',
  'warnings.c',
)
