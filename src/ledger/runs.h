/* The runs in an export: gathering, checking and storing them. Runs in the cordon process. */
#pragma once

#include "ledger/import.h"

/*
 * Returns a new object from the name of each of `machines` to the ids of its runs that started at
 * or after `since_ms`, oldest first. `findings` comes from chain_verify().
 */
json_t *runs_by_machine(json_t *findings, const struct machines *machines, int64_t since_ms);
/* Returns a new export record for one of those runs, or NULL if it was imported and is gone. */
json_t *runs_record(const char *id, const json_t *findings, const char *machine);

/* Checks a run of the current machine, and keeps it in `import->runs` unless that is NULL. */
int import_run(struct import *import, json_t *record, struct error *err);
/* Stores the runs that import_run() kept. No run is replaced, except by more of itself. */
int import_store_runs(const struct import *import, struct error *err);
