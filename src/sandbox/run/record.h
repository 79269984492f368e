/* A run's first and last journal entries. */
#pragma once

#include "sandbox/run/run.h"

/* Before the command is started. */
struct journal *record_start(const struct plan *plan, struct error *err);
/* With `failure` if the command never started. If it cannot be written, the result says so. */
void record_end(struct journal *journal, const struct plan *plan, struct run_result *result,
		const struct error *failure);
/* The name of the vendor's budget that this exit code stands for, or NULL. */
const char *record_budget(const struct plan *plan, const struct run_result *result);
