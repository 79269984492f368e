/*
 * The run's cgroup in the v2 hierarchy, which the supervisor manages. A run has at most one. It
 * serves both the resource limits and the cgroup-v2 rung (network isolation by a firewall rule that
 * matches the cgroup). On a host without that hierarchy cgroup_find() fails.
 */
#pragma once

#include "sandbox/kernel/cleanup.h"
#include "sandbox/plan/plan.h"

#define CGROUP_BASE "/sys/fs/cgroup"
#define CGROUP_CLEANUP_KIND "cgroup"

struct cgroup {
	const char *path;
	size_t level; /* The depth below the hierarchy's root, as this process sees it. */
};

/*
 * Chooses a path for the cgroup of the run `id`, where the controllers that `limits` needs are
 * available: beneath the caller's cgroup, or else beside it. Changes nothing.
 */
int cgroup_find(const char *id, const struct limits *limits, struct cgroup *cgroup,
		struct error *err);
/* Creates the plan's cgroup and moves init into it. A second call only fills `cgroup`. */
int cgroup_enter(const struct plan *plan, pid_t init, struct cgroup *cgroup, struct error *err);
/* Kills what is left in the cgroup that cgroup_enter() made, if any, and removes it. */
void cgroup_leave(void);
/*
 * Kills every process in the cgroup `path` and removes it, waiting up to a second. Returns false if
 * it is still there. A path that is not one of cordon's cgroups is ignored, and counts as removed.
 */
bool cgroup_remove(const char *path);
