/*
 * The scratch directory that a run has on the host for as long as it lives. It holds the run's
 * /var/tmp, and a locked file that tells other launches which workspace is in use. Runs in the
 * supervisor.
 */
#pragma once

#include "sandbox/plan/plan.h"
#include "sandbox/run/roster.h"
#include "sandbox/run/scratch.h"

/* The directory's name is this, and then the run's id. */
#define LIVE_PREFIX "live-"

struct live {
	struct scratch directory;
	int workspace; /* The locked file, or -1. */
	struct roster roster;
	const char *stamp; /* The file_stamp() of the run's /var/tmp at the start, or NULL. */
};

/* Before plan_build(): chooses the directory, and sets `plan->var_tmp` if the run gets one. */
int live_plan(struct live *live, const struct boundary *boundary, struct plan *plan,
	      struct error *err);
/* Adds a note to the plan if a live run works in its workspace, above it or beneath it. */
void live_note_others(struct plan *plan);
/* Creates the directory. Other launches are told of the run only if it is `announced`. */
int live_begin(struct live *live, const struct plan *plan, bool announced, struct error *err);
/* Returns the directory of the run `id`, or NULL if it has none. */
const char *live_directory(const char *id);
/* Gives up the directory, and removes whatever the run left there. */
void live_end(struct live *live);
