/*
 * The run's cgroup, in the v2 hierarchy: one a run, shared by its limits and the cgroup-v2 rung.
 * On a host without that hierarchy, cgroup_find() says so and nothing else is reached.
 */
#pragma once

#include "sandbox/kernel/cleanup.h"
#include "sandbox/plan/plan.h"

#define CGROUP_BASE "/sys/fs/cgroup"
#define CGROUP_CLEANUP_KIND "cgroup"

struct cgroup {
	const char *path;
	size_t level; /* Its depth below the hierarchy's root, as this process sees that. */
};

/* Where the run's cgroup can go, with the controllers that `limits` needs. It changes nothing. */
int cgroup_find(const char *id, const struct limits *limits, struct cgroup *cgroup,
		struct error *err);
/* Makes the plan's cgroup and moves the keeper into it. A second call only fills `cgroup`. */
int cgroup_enter(const struct plan *plan, pid_t init, struct cgroup *cgroup, struct error *err);
/* Kills what is left in the cgroup that cgroup_enter() made, if any, and removes it. */
void cgroup_leave(void);
/* The same for an abandoned lease's path. Returns whether it is gone. */
bool cgroup_remove(const char *path);
