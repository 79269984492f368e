/*
 * What the confinements share for which cordon makes the system calls itself: `namespaces`,
 * `landlock`, and `bubblewrap` when root starts it. Each function fits struct confinement_ops or
 * struct setup_step, and takes a struct native_state as its `state`.
 */
#pragma once

#include "sandbox/kernel/rootfs.h"

struct native_state {
	struct rootfs rootfs;
	int notify_fd; /* See seccomp_filter_apply(). -1 if there is none. */
	int entry_fd;  /* For bubblewrap alone. */
};

struct native_state *native_state_new(void);

int native_pre_fork(const struct plan *plan, void *state, struct error *err);
void native_post_fork(const struct plan *plan, void *state);
int native_build_rootfs(const struct plan *plan, void *state, struct error *err);
int native_notify_fd(const void *state);

/* Steps for pre_exec(). */
int native_drop_privileges(const struct plan *plan, void *state, struct error *err);
int native_landlock_network(const struct plan *plan, void *state, struct error *err);
int native_landlock(const struct plan *plan, void *state, struct error *err);
int native_seccomp(const struct plan *plan, void *state, struct error *err);
