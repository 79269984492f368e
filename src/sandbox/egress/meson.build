egress_sources = files(
  'door.c',
  'door_listeners.c',
  'door_resolver.c',
  'door_stats.c',
  'door_tally.c',
  'door_widen.c',
  'rung.c',
  'rung_nftables.c',
)
