/* What `verify` and `import` share: a file, its signature, and saying what was in it. */
#pragma once

#include "ledger/export.h"
#include "sandbox/config/settings.h"

extern const struct opt *const evidence_options[];

/* Checks the file that the command line names, imports it if `store`, and prints the outcome. */
int evidence_read(const struct settings *settings, bool store, struct error *err);
/* "2 cells and 1 probe of 1 machine". */
const char *evidence_count(const struct export_counts *tally);
