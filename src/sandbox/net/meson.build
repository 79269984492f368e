net_sources = files(
  'address.c',
  'allowlist.c',
  'dns.c',
  'door_protocol.c',
  'http_head.c',
  'http_rule.c',
  'injector_protocol.c',
  'listener.c',
  'target.c',
  'upstream.c',
)
if linux
  net_sources += files(
    'platform_linux.c',
  )
else
  net_sources += files(
    'platform_macos.c',
  )
endif
