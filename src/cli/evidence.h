/*
 * What `cordon verify`, `import` and `decide --from` share: reading an exported file. Runs in the
 * `cordon` process.
 */
#pragma once

#include "ledger/export.h"
#include "sandbox/config/settings.h"

extern const struct opt opt_allowed_signers;
/* The options of both verbs, ending in NULL. */
extern const struct opt *const evidence_options[];

/* Checks the signature of `file`, which holds `bytes`, and sets `origin->signer`. */
int evidence_find_signer(const struct settings *settings, const char *file, const struct buf *bytes,
			 bool store, struct export_origin *origin, struct error *err);
/* Checks the file that the command line names, imports it if `store`, and prints the outcome. */
int evidence_read(const struct settings *settings, bool store, struct error *err);
/* Returns a phrase such as "2 cells and 1 probe of 1 machine". */
const char *evidence_count(const struct export_counts *counts);
