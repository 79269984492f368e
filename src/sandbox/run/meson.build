run_sources = files(
  'changes.c',
  'control.c',
  'floor_check.c',
  'init.c',
  'live.c',
  'notifier.c',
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
  'widen.c',
)
run_sources += linux ? files('hide_watch_linux.c') : files('hide_watch_macos.c')
run_sources += linux ? files('control_linux.c') : files('control_macos.c')
