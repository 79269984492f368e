/* Turns a plan into bwrap's arguments. The supervisor and the shim both call it. */
#pragma once

#include "sandbox/plan/plan.h"

/*
 * Returns the arguments that follow `bwrap`, ending with the program `entry`. Appends to `files`
 * the contents of each file that bwrap is to read from a descriptor. Those descriptors are numbered
 * from ENTRY_SOCKET_FD + 1.
 */
struct strv bubblewrap_arguments(const struct plan *plan, const char *entry, struct strv *files);
