/* Tells what a listed path is to the programs that will later read it. Runs in `cordon`. */
#pragma once

#include "checkpoint/listing.h"

/*
 * Returns the length of the start of `path` that names the git directory it lies in, or 0 for none.
 * That is a root other than the workspace, or the outermost component named .git.
 */
size_t classify_git_directory(const struct scope *scope, const char *path);
/* Whether some program outside the sandbox will run this file, or obey it, without being asked. */
bool classify_executes(const struct scope *scope, const char *path);
/*
 * Returns 0 unless a change to `path` is always reported. Otherwise returns the length of the start
 * of `path` that names the directory whose programs obey it. A `link` also counts if it stands in
 * for a directory that holds such files.
 */
size_t classify_reported(const struct scope *scope, const char *path, bool link);
/* Whether a file of this name is reported, or is a directory that holds reported files. */
bool classify_leads_to_report(const char *name);
/* The installed list that these answers come from, and whether it could be read. */
const char *classify_list_path(void);
bool classify_is_ready(void);
