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
/* Says how a run ended, as in "exit 0". The text is not escaped. */
const char *report_outcome(const json_t *run);
