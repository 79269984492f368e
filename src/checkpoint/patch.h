/* Turns a checkpoint's changes into patches in git's format. Runs in the `cordon` process. */
#pragma once

#include "base/buf.h"
#include "checkpoint/checkpoint.h"

struct patch {
	const struct change *change;
	const char *name; /* See scope_name(). */
	bool executes;	  /* See classify_executes(). */
	bool in_git;	  /* It lies in a git directory, where `git apply` refuses to write. */
	struct buf text;  /* Empty if git's format cannot express the change. */
	const char *note; /* What `text` does not tell, or NULL. */
	size_t insertions, deletions;
	bool binary;
};

/*
 * Passes `take` a patch for each change at or beneath the absolute `paths`, or for all if there are
 * none. Those that will later execute come first. Of the files in git's directories, only those and
 * the ones that `paths` name are passed. A patch, and whatever `take` allocates, lasts for the
 * call.
 */
int patch_each(const struct checkpoint *checkpoint, const struct strv *paths,
	       void (*take)(void *context, const struct patch *patch), void *context,
	       struct error *err);
