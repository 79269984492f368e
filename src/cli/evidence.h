/*
 * What `cordon verify` and `cordon import` share: reading an exported file. Runs in the `cordon`
 * process.
 */
#pragma once

#include "ledger/export.h"
#include "sandbox/config/settings.h"

/* The options of both verbs, ending in NULL. */
extern const struct opt *const evidence_options[];

/* Checks the file that the command line names, imports it if `store`, and prints the outcome. */
int evidence_read(const struct settings *settings, bool store, struct error *err);
/* Returns a phrase such as "2 cells and 1 probe of 1 machine". */
const char *evidence_count(const struct export_counts *counts);
