/*
 * The supervisor: the cordon process itself, which stays outside the boundary. It starts init, then
 * forwards signals and serves the streams and the egress proxy until the run has ended.
 */
#pragma once

#include "sandbox/run/run.h"

/*
 * Runs the launch and fills in `result`. Fails only if the command never started. Init may still be
 * exiting, which is slow while the kernel unmounts its root. So if `*init` is above 0 the caller
 * must reap it, and can finish its own work first.
 */
int supervise(struct launch *launch, const struct run_io *io, struct run_result *result,
	      pid_t *init, struct error *err);
