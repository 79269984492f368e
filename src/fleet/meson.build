fleet_sources = files(
  'client.c',
  'protocol.c',
  'queue.c',
  'records.c',
  'request.c',
  'route.c',
  'server.c',
  'slurm.c',
  'tty.c',
)
