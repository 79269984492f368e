/*
 * Formats plans and runs as text. Both are passed as JSON, so that --dry-run and a recorded run
 * read alike. Runs in the cordon process.
 */
#pragma once

#include <stdio.h>

#include "base/json.h"

/* Prints a plan from plan_to_json(). */
void report_plan(FILE *out, const json_t *plan);
/* Prints a run from journal_read(). */
void report_run(FILE *out, const json_t *run);
/* Prints an array of runs, one on each line. */
void report_runs(FILE *out, const json_t *runs);
