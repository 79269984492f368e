executable('cordon-witness', 'main.c', 'search.c', 'steps.c',
  kwargs: helper_options + static_options)
