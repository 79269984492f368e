/*
 * Installs a seccomp filter that has a listener, in the command's process or in cordon-entry, and
 * collects the descriptors through which the supervisor then serves the run.
 */
#pragma once

#include "base/fd.h"

enum listener_fd {
	LISTENER_CALLS,	     /* The seccomp listener: see notify.h. */
	LISTENER_MOUNTS,     /* The run's mount namespace: see remount.h. */
	LISTENER_MOUNT_LIST, /* Its mountinfo, on which poll() reports each change. */
	LISTENER_FD_COUNT,
};

struct sock_fprog;

/* Fills `fds` in the order above. Returns -1 with errno on failure. */
int listener_install(const struct sock_fprog *program, struct fd_list *fds);
