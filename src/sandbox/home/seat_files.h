/*
 * Making room for a file in a seat (a run's persistent home). A run may have left anything at any
 * name there, so no link is followed. Whatever is in the way is renamed and never removed, because
 * it may be the user's work. Runs in the supervisor.
 */
#pragma once

#include "sandbox/plan/plan.h"

struct seat {
	const struct plan *plan;
	struct strv *notes;  /* Gets a phrase for each file that is renamed. */
	struct strv created; /* The directories that seat_open_parent() has made, relative to the
				seat. */
};

/*
 * Opens the directory that holds the relative path `name`. With `create`, it first makes the
 * missing directories on the way. Returns -1 with errno.
 */
int seat_open_parent(struct seat *seat, const char *name, bool create);
/* Renames `name`, whose directory is open as `parent`, to NAME.set-aside-RUN. */
int seat_set_aside(struct seat *seat, int parent, const char *name);
