/*
 * Shared code for the confinements in which cordon makes the system calls itself: `namespaces`,
 * `landlock`, and `bubblewrap` when root starts it. Each function fits struct confinement_ops or
 * struct setup_step, and takes a struct native_state as its `state`.
 */
#pragma once

#include "sandbox/confine/confine.h"
#include "sandbox/kernel/rootfs.h"

struct native_state {
	struct rootfs rootfs;
	struct fd_list notify; /* See seccomp_filter_apply(). */
	struct broker *broker; /* NULL for any rung but the socket broker. */
	int entry_fd;	       /* The socket to cordon-entry, for bubblewrap only. */
};

/* Supervisor: allocates a state that holds no descriptor. */
struct native_state *native_state_new(const struct plan *plan);

/* Supervisor: calls rootfs_clone_mounts(). */
int native_pre_fork(const struct plan *plan, void *state, struct error *err);
/* Supervisor: calls rootfs_close_mounts(). */
void native_post_fork(const struct plan *plan, void *state);
/* Init: calls rootfs_build(). */
int native_build_rootfs(const struct plan *plan, void *state, struct error *err);
/* Serves the seccomp listener that native_seccomp() installs. */
extern const struct listener_ops native_listener;

/*
 * Steps for pre_exec(), in the command's process. In order, they call isolate_drop_privileges(),
 * landlock_rules_apply_network(), landlock_rules_apply() and seccomp_filter_apply().
 */
int native_drop_privileges(const struct plan *plan, void *state, struct error *err);
int native_landlock_network(const struct plan *plan, void *state, struct error *err);
int native_landlock(const struct plan *plan, void *state, struct error *err);
int native_seccomp(const struct plan *plan, void *state, struct error *err);
