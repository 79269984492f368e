executable('cordon-agent', 'chat.c', 'main.c', 'shell.c', dependencies: [base, libcurl],
  kwargs: helper_options)
