/*
 * Transfers a remote machine's records: its cells and probes as an export, and its runs' journals.
 * The records_gather_*() functions run in `cordon serve`, and the others in the local cordon.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "fleet/queue.h"

enum {
	RECORDS_EXPORT_LIMIT = 256 << 20,
	RECORDS_RUNS_LIMIT = 64 << 20,
	RECORDS_RUN_COUNT = 1000,
};

/* Appends an export of this machine's inventory, and of its records from the current domain. */
int records_gather_export(struct queue *out, struct error *err);
/*
 * Appends a line with the `since` for the next call, and then each journal that changed at or after
 * `since`, preceded by a NUL.
 */
void records_gather_runs(int64_t since, struct queue *out);

/*
 * Returns the time, on the remote's clock, from which its journals are wanted. `clock` is the
 * remote's time now. At the first contact, journals are wanted only from then on.
 */
int64_t records_since(const char *machine, int64_t clock);
/* Validates untrusted records and stores them as `machine`'s. No existing journal is replaced. */
int records_store(const char *machine, const struct queue *export, const struct queue *runs,
		  struct error *err);
/* Removes the time that records_since() keeps for `machine`. */
void records_forget(const char *machine);
/* Validates an untrusted journal. Returns the text to store and sets `*id`, or returns NULL. */
const char *records_check_run(const char *machine, const char *text, const char **id);
