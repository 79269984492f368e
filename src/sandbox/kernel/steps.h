/* An ordered table of set-up steps. */
#pragma once

#include "sandbox/plan/plan.h"

/* A step of set-up. The order of a table of them is part of the security argument. */
struct setup_step {
	const char *name;
	int (*apply)(const struct plan *plan, void *state, struct error *err);
};

/* Runs steps up to one with no name, and names the one that fails. */
int steps_run(const struct setup_step *steps, const struct plan *plan, void *state,
	      struct error *err);
