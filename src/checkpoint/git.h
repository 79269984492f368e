/*
 * Asks the host's git about files that a run wrote. git is given an empty repository of cordon's
 * and no configuration, so it obeys nothing in the workspace. Runs in the `cordon` process.
 */
#pragma once

#include "base/process.h"
#include "checkpoint/store.h"

/*
 * Runs `git ARGUMENTS` with `tree` as its working tree, and fails unless it exits with 0 or 1.
 * `scratch` is from store_scratch(); git's index is the file "index" there. The caller sets the
 * capture's `input`, `limit` and `timeout_ms`.
 */
int git_ask(const struct scope *scope, const char *scratch, const char *tree,
	    const char *const *arguments, struct capture *capture, struct error *err);
/* Returns the listed directories that .gitignore files exclude, or none if git cannot tell. */
struct strv git_ignored_directories(const struct store *store, const struct listing *listing);
