/*
 * The directories that hold cordon's own files. The supervisor (the `cordon` process) finds them
 * once, and the processes that it forks inherit them. Every path is absolute.
 */
#pragma once

#include "base/error.h"

struct dirs {
	const char *home;   /* The caller's real home. */
	const char *config; /* $XDG_CONFIG_HOME/cordon */
	const char *state;  /* $XDG_STATE_HOME/cordon */
	const char *self;   /* The path of the running program. */
	/*
	 * The next two are derived from `self`, so an installation can be moved and no environment
	 * variable can redirect them.
	 */
	const char *libexec; /* PREFIX/libexec/cordon */
	const char *data;    /* PREFIX/share/cordon */
};

#define DIRS_SYSTEM_CONFIG "/etc/cordon"

/* Finds the directories. Call it once, before any other function here. */
int dirs_find(struct error *err);
/* Returns what dirs_find() found. */
const struct dirs *dirs(void);
/* Returns the path of an installed helper program, such as "cordon-witness". */
const char *dirs_helper(const char *name);
/*
 * Returns the path of this user's directory in /var/tmp, for scratch files that cannot go in the
 * state directory. The directory is neither created nor checked.
 */
const char *dirs_shared_scratch(void);
/*
 * Returns the subdirectory `name` of the state directory ("" for the state directory itself), and
 * creates it if it is missing. On failure it returns NULL with the refusal `state-unwritable`.
 */
const char *dirs_state(const char *name, struct error *err);
/* Turns the error of a failed write in the state directory into `state-unwritable`. Returns -1. */
int dirs_unwritable(struct error *err);
