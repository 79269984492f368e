# The tests link the replies without main.
model = declare_dependency(dependencies: base,
  link_with: static_library('model', 'replies.c', 'tools.c', dependencies: base, kwargs: library_options))
executable('cordon-model', 'main.c', 'tls.c', '../../measure/model_listen.c',
  dependencies: [model, dependency('openssl', version: '>=3.0'), dependency('libevent_openssl')],
  kwargs: helper_options)
