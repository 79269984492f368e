/*
 * The limits --max-processes and --max-memory. Each function names the process that calls it, and
 * does nothing for a plan with no limit.
 */
#pragma once

#include "sandbox/plan/plan.h"

/* The values of `plan->limits.means`. */
#define LIMITS_BY_CGROUP "cgroup-v2"
#define LIMITS_BY_RLIMIT "rlimit"

/*
 * Supervisor: chooses how to enforce `plan->limits` and sets its `means`, or refuses with
 * `rule-unenforceable`. Changes nothing on the machine. A container's limits are left to its
 * engine, and that confinement sets `means` itself.
 */
int limits_prepare(struct plan *plan, struct error *err);
/* Supervisor, before init forks the command: moves init into a cgroup that has the limits. */
int limits_attach(const struct plan *plan, pid_t init, struct error *err);
/* The command's process, once it has its user namespace and uid: sets RLIMIT_NPROC. */
int limits_enter(const struct plan *plan, struct error *err);
/* Supervisor: removes the cgroup. Call it when the run is over, or limits_attach() has failed. */
void limits_release(const struct plan *plan);
