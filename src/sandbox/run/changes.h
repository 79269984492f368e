/*
 * Finds out what a run did to the paths that its plan names, which may lie outside the workspace:
 * whether it wrote the --expect files, and which watched files it changed. For the workspace as a
 * whole, see checkpoint/review.h. Runs in the supervisor, outside the boundary.
 */
#pragma once

#include "sandbox/run/run.h"

/* The state of each of the plan's `expect` and `watch` paths before the run. */
struct snapshot {
	struct strv expect, watch;
};

/* Takes the snapshot. Call it before the command starts. */
struct snapshot changes_before(const struct plan *plan);
/*
 * Compares the files with `before`, and fills in `unwritten` and `changes`. Call it only when no
 * process of the run is left.
 */
void changes_after(const struct plan *plan, const struct snapshot *before,
		   struct run_result *result);
