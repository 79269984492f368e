/* A machine's records on their way home: its cells and probes as an export, and its journals. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "fleet/queue.h"

enum {
	RECORDS_EXPORT_LIMIT = 256 << 20,
	RECORDS_RUNS_LIMIT = 64 << 20,
	RECORDS_RUN_COUNT = 1000,
};

/* The far side. Journals: a line with the next `since`, then each one after a NUL. */
int records_gather_export(struct queue *out, struct error *err);
void records_gather_runs(int64_t since, struct queue *out);

/* The near side. Journals are wanted from the first contact on, which was at the far `clock`. */
int64_t records_since(const char *machine, int64_t clock);
/* Checks untrusted records, and stores them as `machine`'s. No journal is ever replaced. */
int records_store(const char *machine, const struct queue *bundle, const struct queue *runs,
		  struct error *err);
void records_forget(const char *machine);
/* One untrusted journal as it is stored, and its id. NULL if it is not one. */
const char *records_check_run(const char *machine, const char *text, const char **id);
