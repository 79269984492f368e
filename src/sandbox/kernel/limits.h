/* --max-processes and --max-memory. Each function does nothing for a plan with no limit. */
#pragma once

#include "sandbox/plan/plan.h"

/* The values of `plan->limits.means`. */
#define LIMITS_BY_CGROUP "cgroup-v2"
#define LIMITS_BY_RLIMIT "rlimit"

/*
 * Given `plan->limits.processes` and `memory`, and the boundary: sets `means`, or refuses with
 * `rule-unenforceable`. It changes nothing on the machine. A confinement that enforces the limits
 * itself sets `means` first, to another value.
 */
int limits_prepare(struct plan *plan, struct error *err);
/* In the supervisor, once the keeper exists and before it forks the command. */
int limits_attach(const struct plan *plan, pid_t init, struct error *err);
/* In the command's process, after it has entered its user namespace and taken its uid. */
int limits_enter(const struct plan *plan, struct error *err);
/* Once no process of the run is left, and after a failed limits_attach(). */
void limits_release(const struct plan *plan);
