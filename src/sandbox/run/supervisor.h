/* The supervisor: starts the keeper, and serves the run from outside until its tree is gone. */
#pragma once

#include "sandbox/run/run.h"

/*
 * Fills in how the run ended. Fails only if the command never started. The keeper may still be
 * taking its mounts down, so if `*keeper` is above 0 the caller reaps it, after its own last work.
 */
int supervise(struct launch *launch, const struct run_io *io, struct run_result *result,
	      pid_t *init, struct error *err);
