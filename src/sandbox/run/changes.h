/*
 * Finds out what a run left on disk: whether it wrote the --expect files, and which watched files
 * it changed. Runs in the supervisor, outside the boundary.
 */
#pragma once

#include <time.h>

#include "sandbox/run/run.h"

/* The state of each of the plan's `expect` and `watch` paths before the run. */
struct snapshot {
	struct strv expect, watch;
	struct timespec taken;
};

/* Takes the snapshot. Call it before the command starts. */
struct snapshot changes_before(const struct plan *plan);
/*
 * Compares the files with `before`, and fills in `unwritten`, `changes` and `partly_searched`. Also
 * renames each of the plan's `must_not_appear` paths that now exists. Call it only when no process
 * of the run is left.
 */
void changes_after(const struct plan *plan, const struct snapshot *before,
		   struct run_result *result);
