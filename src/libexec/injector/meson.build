injector_sources = files(
  'authority.c',
  'body.c',
  'exchange.c',
  'placeholder.c',
  'policy.c',
  'redact.c',
  'request.c',
  'response.c',
  'roots.c',
  'session.c',
  'tls.c',
)
if linux
  injector_sources += files(
    'sandbox_linux.c',
    '../../sandbox/kernel/helper_linux.c',
  )
else
  injector_sources += files(
    'sandbox_macos.c',
  )
endif

# These are always shared libraries, so that the system's security updates reach them.
injector_libraries = [base, libseccomp, dependency('openssl', version: '>=3.0'),
  dependency('libevent_openssl')]
# The tests link it without main.
injector = declare_dependency(dependencies: injector_libraries,
  link_with: static_library('injector', injector_sources, net_sources,
    dependencies: injector_libraries, kwargs: library_options))
executable('cordon-injector', 'main.c', dependencies: injector, kwargs: helper_options)
