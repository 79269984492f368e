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
