door_sources = files(
  'client.c',
  'connect.c',
  'connection.c',
  'dns_server.c',
  'handover.c',
  'http.c',
  'own.c',
  'relay.c',
  'reply.c',
  'resolve.c',
  'route.c',
  'server.c',
  'traffic.c',
)
if linux
  door_sources += files(
    'sandbox_linux.c',
    'splice_linux.c',
  )
else
  door_sources += files(
    'sandbox_macos.c',
    'splice_macos.c',
  )
endif

# The door parses the run's bytes, so it links only what it needs. The tests link it without main.
door = declare_dependency(dependencies: [base, libevent, libseccomp],
  link_with: static_library('door', door_sources, net_sources,
    linux ? files('../../sandbox/kernel/landlock_abi_linux.c',
      '../../sandbox/kernel/helper_linux.c') : [],
    dependencies: [base, libevent, libseccomp], kwargs: library_options))
executable('cordon-door', 'main.c', dependencies: door, kwargs: helper_options)
