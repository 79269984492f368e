/* The runs in an export: gathering, checking and storing them. Runs in the cordon process. */
#pragma once

#include "ledger/import.h"

/*
 * Returns a new export record for the run `id`, or NULL if it is not of `machine` or started before
 * `since_ms`. `findings` comes from chain_verify().
 */
json_t *runs_record(const char *id, const json_t *findings, const struct machines *machines,
		    const struct machine *machine, int64_t since_ms);
/* Returns the ids of the runs that have a journal or a finding, oldest first. */
struct strv runs_ids(json_t *findings);

/* Checks a run of the current machine, and keeps it in `import->runs` unless that is NULL. */
int import_run(struct import *import, json_t *record, struct error *err);
/* Stores the runs that import_run() kept. No run is replaced, except by more of itself. */
int import_store_runs(const struct import *import, struct error *err);
