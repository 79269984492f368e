/* The first and last entries of a run's journal, which the supervisor writes. */
#pragma once

#include "sandbox/run/run.h"

/* Creates the journal and records the plan in it. Returns NULL on failure. */
struct journal *record_start(struct launch *launch, struct error *err);
/*
 * Records how the run ended, and prunes old journals. `failure` is the error if the command never
 * started, and otherwise NULL. If the entry cannot be written, adds a note to `result`.
 */
void record_end(struct journal *journal, const struct plan *plan, struct run_result *result,
		const struct error *failure);
/*
 * If the vendor's profile says that the command's exit code means an exhausted budget, returns that
 * budget's name. Otherwise returns NULL.
 */
const char *record_budget(const struct plan *plan, const struct run_result *result);
