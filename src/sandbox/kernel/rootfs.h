/*
 * A run's root directory (rootfs): a tmpfs that holds the grant (the allowed paths) and a private
 * /dev, /proc and /tmp. Init builds it. Each function names the process that calls it.
 */
#pragma once

#include "sandbox/plan/plan.h"

/* A root directory in the making. Each int is a detached mount that waits to be attached, or -1. */
struct rootfs {
	int *devices; /* One for each entry of devices[]. */
	int *rules; /* One for each of the plan's rules; NULL until the host's mounts are cloned. */
	int *injected; /* One for each of the plan's injected files. */
	int console;
	int var_tmp;
	int host_root; /* An O_PATH descriptor of the old root, until pivot_root() drops it. */
};

/* Returns a rootfs that holds no descriptor. */
struct rootfs rootfs_new(void);
/*
 * Supervisor, before it forks init: when started by root, clones the host's mounts for init to
 * inherit. Init will have an unused host uid, which could neither reach those paths nor idmap them.
 * For any other user this does nothing, and init clones them.
 */
int rootfs_clone_mounts(struct rootfs *rootfs, const struct plan *plan, struct error *err);
/* Supervisor after the fork, and init when it is done: closes the mounts that are not attached. */
void rootfs_close_mounts(struct rootfs *rootfs, const struct plan *plan);
/* Init: builds the root directory and pivots into it. The host's root is then unmounted. */
int rootfs_build(struct rootfs *rootfs, const struct plan *plan, struct error *err);
/* Init, for a run that keeps the host's root: mounts the /proc of its pid namespace. */
int rootfs_fresh_proc(struct error *err);
/* Init, after rootfs_fresh_proc(): covers `path` with an empty tmpfs or /dev/null, if it exists. */
int rootfs_mask(const char *path, struct error *err);
