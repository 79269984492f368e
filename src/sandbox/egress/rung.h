/*
 * The rungs of the wall. A confinement makes the network namespace, the seccomp filter and the
 * Seatbelt profile itself; the others are raised from outside, by the supervisor. Every function
 * accepts a plan with RUNG_NONE.
 */
#pragma once

#include "sandbox/plan/plan.h"

/* Whether a run behind this rung can reach the door. */
bool rung_has_door(enum rung rung);
/* Whether raising it changes the firewall of the caller's network namespace. */
bool rung_uses_firewall(enum rung rung);
/*
 * Refuses with `egress-wall-unavailable` where the rung cannot go with the rest of the boundary, or
 * with this platform or user. It launches and changes nothing.
 */
int rung_check(const struct boundary *boundary, struct error *err);

/* After door_new(): rung_check(), and the same for the plan's door. It changes nothing. */
int rung_prepare(struct plan *plan, struct error *err);
/*
 * Once the keeper exists, and before it forks the command. Call rung_lower() after a failure too.
 */
int rung_raise(const struct plan *plan, pid_t init, struct error *err);
/* Once no process of the run is left. It does nothing where nothing was raised. */
void rung_lower(const struct plan *plan);
/* Removes the rules and cgroups of runs whose cordon died. With none, it lists one directory. */
void rung_sweep(void);
