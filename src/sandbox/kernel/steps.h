/* Ordered tables of set-up steps, which init and the command's process run. */
#pragma once

#include "sandbox/plan/plan.h"

/*
 * A step of set-up, which returns -1 on failure. The order of the steps in a table is part of the
 * security argument.
 */
struct setup_step {
	const char *name;
	int (*apply)(const struct plan *plan, void *state, struct error *err);
};

/*
 * Runs `steps` in order, up to an entry with no name. Stops at the first failure, and prefixes the
 * error with that step's name.
 */
int steps_run(const struct setup_step *steps, const struct plan *plan, void *state,
	      struct error *err);
