ledger_sources = files(
  'cell.c',
  'cells_file.c',
  'current.c',
  'db.c',
  'export_read.c',
  'export_write.c',
  'field.c',
  'import.c',
  'ledger.c',
  'machine.c',
  'row.c',
  'signature.c',
  'stale.c',
  'verdict.c',
)
if linux
  ledger_sources += files(
    'volume_linux.c',
  )
else
  ledger_sources += files(
    'volume_macos.c',
  )
endif
