measure_sources = files(
  'diagnose.c',
  'job.c',
  'measure.c',
  'model_client.c',
  'model_listen.c',
  'pool.c',
  'remedy.c',
  'subjects.c',
  'turn.c',
  'turn_checks.c',
  'turn_fixture.c',
)
