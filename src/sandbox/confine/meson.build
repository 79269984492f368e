confine_sources = files(
  'confine.c',
  'container_arguments.c',
  'container_engine.c',
)
if linux
  confine_sources += files(
    'bubblewrap_arguments_linux.c',
    'bubblewrap_linux.c',
    'container_linux.c',
    'landlock_linux.c',
    'namespaces_linux.c',
    'native_linux.c',
    'none_linux.c',
    'runtime_linux.c',
    'table_linux.c',
  )
else
  confine_sources += files(
    'seatbelt_macos.c',
  )
endif
