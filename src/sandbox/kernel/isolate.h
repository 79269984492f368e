/* The keeper's place on this platform: its namespaces, its identity, and its hold on the tree. */
#pragma once

#include "sandbox/plan/plan.h"

/* Supervisor: as fork(), into the plan's user and pid namespaces. */
pid_t isolate_fork(const struct plan *plan, struct error *err);
/* Supervisor: gives root's keeper its stand-in, which only the parent can. The keeper waits. */
int isolate_write_id_maps(const struct plan *plan, pid_t init, struct error *err);
/* Keeper, first of all: makes the namespaces that the fork did not. */
int isolate_unshare(const struct plan *plan, struct error *err);
/* Keeper: takes on the identity, and makes itself the parent of all orphans. */
int isolate_set_identity(const struct plan *plan, struct error *err);
/* Init: for the netns rung, moves into a new network namespace and raises its loopback. */
int isolate_unshare_network(const struct plan *plan, struct error *err);
/* Keeper: keeps the command from reading or tracing it. */
int isolate_set_undumpable(const struct plan *plan, struct error *err);
/* Keeper: signals every descendant. */
void isolate_signal_tree(const struct plan *plan, int signal);
/* Keeper with no child: whether the run has a process left all the same. */
bool isolate_has_strays(const struct plan *plan);

/* Command, on Linux. */
int isolate_forbid_new_privileges(struct error *err);
/* The same, after giving up every capability. */
int isolate_drop_privileges(const struct plan *plan, struct error *err);
