executable('cordon-witness', 'main.c', 'steps.c', kwargs: helper_options + static_options)
