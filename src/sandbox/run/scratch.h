/*
 * Temporary directories for one run or measurement. The supervisor removes its own, and if it is
 * killed the next cordon does.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/* The name of a directory that holds nothing of any run, and that no sweep removes: see live.c. */
#define SCRATCH_SPARE "spare"

struct scratch {
	const char *path; /* A real path, with mode 0700. */
	int lock;	  /* The flock() that marks it as in use. A forked child shares it. */
};

/*
 * Returns the path of the scratch directory named `id`. It lies in the state directory, with two
 * exceptions: when that path is too long for a run's TMPDIR, and when a measurement's would lie
 * beneath /tmp, which agents' own sandboxes treat specially.
 */
const char *scratch_path(const char *id, struct error *err);
/* As scratch_path(), but in the host's /var/tmp wherever that is usable. */
const char *scratch_path_in_var_tmp(const char *id, struct error *err);
/* Creates and locks the directory at scratch_path(). */
int scratch_create(const char *id, struct scratch *scratch, struct error *err);
/* Does the same for a path that one of the functions above returned. */
int scratch_create_at(const char *path, struct scratch *scratch, struct error *err);
/* The paths of all of this user's scratch directories, whether or not they are in use. */
struct strv scratch_list(void);
/* Removes the directory and its contents, if `scratch` holds its lock. */
void scratch_remove(struct scratch *scratch);
/* Removes the scratch directories of cordons that died. Every verb calls it first. */
void scratch_sweep(void);
