/*
 * A shim is a script that has a command's name, and starts that command through `cordon run`.
 * `cordon setup` writes them, and so do users. cordon looks past a shim wherever it looks for a
 * command, or it would start itself for ever. Runs in the supervisor.
 */
#pragma once

#include "base/error.h"

/* The variable that counts the runs around a command. */
#define SHIMS_DEPTH_VARIABLE "CORDON_DEPTH"

/* The directory of cordon's own shims. It lies in the state directory, which no run can write. */
const char *shims_directory(void);
/* Whether the file at `path` is a shim. */
bool shims_recognise(const char *path);
/* Works as path_search() does, but returns the program that a shim stands for in place of it. */
const char *shims_search_past(const char *program, const char *search, const char *directory);
/* Returns how many runs are around this process. */
int shims_depth(void);
/*
 * Fails if runs are nested so deeply that `command`, which may be NULL, must be starting cordon
 * again in some way that shims_recognise() does not see.
 */
int shims_check_depth(const char *command, struct error *err);
