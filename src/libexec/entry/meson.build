executable('cordon-entry', 'main.c', '../../sandbox/kernel/listener_linux.c', '../../base/fd.c', '../../base/fd_linux.c',
  kwargs: helper_options + static_options)
