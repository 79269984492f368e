/*
 * The shim. When a runtime (bwrap, podman or docker) makes the boundary, the command is a child of
 * cordon-entry and not of init. Init's child then mirrors the command: it forwards signals to it,
 * and stops and ends exactly as the command does. So init needs no special case.
 */
#pragma once

#include "sandbox/run/init.h"

/*
 * Has cordon-entry start the command, and mirrors it. runtime_configure_entry() must already have
 * succeeded on `entry_fd`. Returns, with -1, only if the command was not started.
 */
int shim_main(const struct launch *launch, const struct init_fds *fds, int entry_fd,
	      struct error *err);
