/*
 * Gives a run private, writable copies of git's configuration and hooks, and decides afterwards
 * what reaches the real ones. docs/git.md describes the result. Runs in the supervisor.
 */
#pragma once

#include "sandbox/git/store.h"
#include "sandbox/plan/plan.h"

struct git_copies {
	struct git_copy {
		struct git_store store;
		int users;   /* See git_store_open_users(). */
		ino_t inode; /* Of the real path, at the launch. */
	} * at;
	size_t count;
};

struct git_outcome {
	json_t *held;	     /* For the journal: an object with "file" and "name" for each. */
	struct strv notices; /* What the user must be told, even with --quiet. */
	bool waiting;	     /* Changes that the user knows of are still held. */
};

/*
 * Finishes what a killed run left, brings the copies up to date, and makes them the `source` of the
 * plan's rules. Unless `why_not` is NULL, it says why git could not save to a copy in this run.
 * The rules then stay read-only, as does one whose copy cannot be made, and the plan gets a note.
 */
void git_copies_begin(struct git_copies *copies, struct plan *plan, const char *why_not);
/* Call it when no process of the run is left. `outcome` is NULL if the user will not be told. */
void git_copies_end(struct git_copies *copies, struct git_outcome *outcome);
