trace_sources = files(
  'explain.c',
  'parse.c',
  'syscall.c',
  'trace.c',
)
