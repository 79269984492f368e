/*
 * The wall (network isolation) and its rungs (the methods that can provide it). A confinement
 * creates the network namespace, the seccomp filter or the Seatbelt profile itself. The supervisor
 * sets up the two nftables rungs from outside the run. Every function runs in the supervisor and
 * accepts RUNG_NONE.
 */
#pragma once

#include "sandbox/plan/plan.h"

/* Returns whether a run that is isolated by `rung` can reach the door (the egress proxy). */
bool rung_has_door(enum rung rung);
/* Returns whether `rung` adds nftables rules to the caller's network namespace. */
bool rung_uses_firewall(enum rung rung);
/*
 * Refuses with `egress-wall-unavailable` if the rung cannot work with the rest of the boundary, on
 * this platform or for this user. It launches nothing and changes nothing.
 */
int rung_check(const struct boundary *boundary, struct error *err);

/*
 * Does rung_check(), and also checks that the rung can serve the plan's allowed hosts and ports.
 * Call it after door_new(). It may add a gap to the plan, but changes nothing on the host.
 */
int rung_prepare(struct plan *plan, struct error *err);
/*
 * Installs the rung's firewall rules, if it has any. Call it once init exists and before init forks
 * the command. Call rung_lower() afterwards even if this fails.
 */
int rung_raise(const struct plan *plan, pid_t init, struct error *err);
/* Fails if `rung` cannot let a further port of the host through while a run lasts. */
int rung_check_new_ports(enum rung rung, struct error *err);
/* Lets through the host ports that `wider` lists after those of the live run's `plan`. */
int rung_widen(const struct plan *plan, const struct plan *wider, struct error *err);
/* Undoes rung_raise(), if that did anything. Call it only once no process of the run is left. */
void rung_lower(const struct plan *plan);
/*
 * Removes the firewall rules and cgroups that were left by runs whose supervisor died. If there are
 * none, it costs one directory listing.
 */
void rung_sweep(void);
