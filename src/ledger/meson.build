ledger_sources = files(
  'audit_lines.c',
  'cell.c',
  'cells_file.c',
  'chain_read.c',
  'chain_verify.c',
  'current.c',
  'db.c',
  'decisions.c',
  'export_read.c',
  'export_save.c',
  'export_write.c',
  'field.c',
  'import.c',
  'journal_check.c',
  'ledger.c',
  'machine.c',
  'row.c',
  'runs_import.c',
  'runs_write.c',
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
