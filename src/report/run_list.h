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
/* Prints an array of summarized runs. */
void run_list_print(FILE *out, const json_t *runs);
void run_list_print_live(FILE *out, const struct roster_runs *runs);
