/* Where cordon's own files are. Every path is absolute. */
#pragma once

#include "base/error.h"

struct dirs {
	const char *home;   /* The caller's real home. */
	const char *config; /* $XDG_CONFIG_HOME/cordon */
	const char *state;  /* $XDG_STATE_HOME/cordon */
	const char *self;   /* This program. */
	/* Both are found from `self`, so an installation can be moved and nothing can redirect
	 * them. */
	const char *libexec; /* PREFIX/libexec/cordon */
	const char *data;    /* PREFIX/share/cordon */
};

#define DIRS_SYSTEM_CONFIG "/etc/cordon"

/* Call once, before places(). */
int dirs_find(struct error *err);
const struct dirs *dirs(void);
/* The path of a helper, such as "cordon-witness". */
const char *dirs_helper(const char *name);
/* This user's directory in /var/tmp, for scratch files that the state directory does not suit. */
const char *dirs_shared_scratch(void);
/* A directory in the state directory ("" for itself), made if need be: else `state-unwritable`. */
const char *dirs_state(const char *name, struct error *err);
/* Turns a failed write in the state directory into that refusal. Returns -1. */
int dirs_unwritable(struct error *err);
