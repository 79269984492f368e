base_sources = files(
  'buf.c',
  'clock.c',
  'digest.c',
  'dirs.c',
  'disk.c',
  'document.c',
  'document_edit.c',
  'error.c',
  'fd.c',
  'file.c',
  'host.c',
  'json.c',
  'json_bounded.c',
  'lifetime.c',
  'lines.c',
  'lock.c',
  'mem.c',
  'moment.c',
  'number.c',
  'path.c',
  'pem.c',
  'process.c',
  'progress.c',
  'strv.c',
  'text.c',
  'toml.c',
  'toml_write.c',
  'typed.c',
  'walk.c',
)
if linux
  base_sources += files(
    'fd_linux.c',
    'host_linux.c',
    'path_linux.c',
    'process_linux.c',
  )
else
  base_sources += files(
    'fd_macos.c',
    'host_macos.c',
    'path_macos.c',
    'process_macos.c',
  )
endif
