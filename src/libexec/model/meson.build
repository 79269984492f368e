# The tests link the replies without main.
model = declare_dependency(dependencies: base,
  link_with: static_library('model', 'replies.c', 'tools.c', dependencies: base, kwargs: library_options))
executable('cordon-model', 'main.c', '../../measure/model_listen.c',
  dependencies: [model, libevent], kwargs: helper_options)
