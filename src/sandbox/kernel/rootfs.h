/* The view: a new root directory that holds the grant, and a /dev, /proc and /tmp of its own. */
#pragma once

#include "sandbox/plan/plan.h"

/* A root directory in the making. Each int is a detached mount that waits to be attached, or -1. */
struct rootfs {
	int *devices; /* One for each entry of devices[]. */
	int *rules; /* One for each of the plan's rules; NULL until the host's mounts are cloned. */
	int *injected; /* One for each of the plan's injected files. */
	int console;
	int host_root; /* An O_PATH descriptor of the old root, until pivot_root() drops it. */
};

struct rootfs rootfs_new(void);
/*
 * Supervisor, around the fork. Started by root, it copies the host's mounts here: the stand-in
 * could not reach them, nor change their owners.
 */
int rootfs_clone_mounts(struct rootfs *rootfs, const struct plan *plan, struct error *err);
void rootfs_close_mounts(struct rootfs *rootfs, const struct plan *plan);
/* Keeper: builds the view and moves into it. The host's root is gone from its namespace after. */
int rootfs_build(struct rootfs *rootfs, const struct plan *plan, struct error *err);
/* Keeper, with no view: only replaces /proc by that of its pid namespace. */
int rootfs_fresh_proc(struct error *err);
/* After that: puts an empty directory over one of the host's, if it is there. */
int rootfs_mask(const char *directory, struct error *err);
