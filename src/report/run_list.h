/* Lists runs, one on each line, for `cordon runs` and `cordon ps`. Runs in the cordon process. */
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "sandbox/run/roster.h"

/*
 * Replaces the "events" of a run from journal_read() by what a list shows: "project", "agent",
 * "published" and "refused_hosts".
 */
void run_list_summarize(json_t *run);

/* The rows of a list of runs, which take far less memory than the runs. Start it zeroed. */
struct run_list {
	struct strv cells;
	bool elsewhere; /* Some run was on another machine. */
};

/* Adds the row of a summarized run. */
void run_list_add(struct run_list *list, const json_t *run);
void run_list_print(FILE *out, struct run_list *list);
void run_list_print_live(FILE *out, const struct roster_runs *runs);
