/*
 * Process isolation: init's namespaces and identity, the command's privileges, and signalling every
 * process of the run. Each function names the process that calls it. sandbox/run/init.c lists the
 * order of the calls.
 */
#pragma once

#include "sandbox/plan/plan.h"

/* Supervisor: returns as fork() does, with the child in the plan's user and pid namespaces. */
pid_t isolate_fork(const struct plan *plan, struct error *err);
/*
 * Supervisor, when started by root: writes init's uid_map and gid_map, which map the command to an
 * unused host uid. Only a process outside the new user namespace may write such a map, so init
 * blocks until INIT_START.
 */
int isolate_write_id_maps(const struct plan *plan, pid_t init, struct error *err);
/* Init, as its first step: unshares the mount and IPC namespaces, if the plan has them. */
int isolate_unshare(const struct plan *plan, struct error *err);
/* Init: takes the plan's uid and gid, and makes sure that it inherits the run's orphans. */
int isolate_set_identity(const struct plan *plan, struct error *err);
/*
 * Init: if the plan isolates the network by a namespace and no runtime creates it, moves into a new
 * network namespace and brings up loopback. Otherwise does nothing.
 */
int isolate_unshare_network(const struct plan *plan, struct error *err);
/* Init: sets PR_SET_DUMPABLE to 0, so that the command cannot trace it or read its memory. */
int isolate_set_undumpable(const struct plan *plan, struct error *err);
/* Init: sends `signal` to every other process of the run. */
void isolate_signal_tree(const struct plan *plan, int signal);
/*
 * Init, once it has no child left: whether the run still has a process. This can happen only on
 * macOS, where orphans go to launchd.
 */
bool isolate_has_strays(const struct plan *plan);

/* The command's process, on Linux: sets no_new_privs. */
int isolate_forbid_new_privileges(struct error *err);
/* The command's process, on Linux: gives up every capability, then sets no_new_privs. */
int isolate_drop_privileges(const struct plan *plan, struct error *err);
