/*
 * The deputy. Where another program makes the boundary, the command is the child of cordon-entry
 * and not the keeper's. The keeper's child then stands for it: it passes signals in, and stops and
 * ends exactly as the command does.
 */
#pragma once

#include "sandbox/run/init.h"

/* `entry_fd` leads to an entry that has had its brief. Returns only if the command was not started.
 */
int shim_main(const struct launch *launch, const struct init_fds *fds, int entry_fd,
	      struct error *err);
