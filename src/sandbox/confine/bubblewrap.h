/* A plan as bwrap's arguments. */
#pragma once

#include "sandbox/plan/plan.h"

/*
 * What follows `bwrap`, ending with `entry`. Appends to `files` the text that bwrap is to find in
 * each descriptor after the entry's line.
 */
struct strv bubblewrap_arguments(const struct plan *plan, const char *entry, struct strv *files);
