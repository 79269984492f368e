run_sources = files(
  'changes.c',
  'init.c',
  'live.c',
  'record.c',
  'roster.c',
  'run.c',
  'scratch.c',
  'shim.c',
  'shim_pty.c',
  'signals.c',
  'streams.c',
  'supervisor.c',
  'terminal.c',
)
run_sources += linux ? files('hide_watch_linux.c') : files('hide_watch_macos.c')
