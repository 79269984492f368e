/*
 * The two rungs (network isolation methods) that use nftables, matching a run by its uid or by its
 * cgroup. The supervisor creates one table for each run, in its own network namespace.
 */
#pragma once

#include "sandbox/kernel/cleanup.h"
#include "sandbox/plan/plan.h"

/* The file name of a table's cleanup record ends in this. */
#define FIREWALL_CLEANUP_KIND "table"

/* Fails unless the caller is root and nft is installed, which both rungs need. */
int firewall_check(struct error *err);
/*
 * These two create the run's table, which blocks all but TCP to the door's ports and the host ports
 * on 127.0.0.1. The first matches the run's host uid. The second moves `init` into the run's cgroup
 * and matches that.
 */
int firewall_raise_for_uid(const struct plan *plan, pid_t init, struct error *err);
int firewall_raise_for_cgroup(const struct plan *plan, pid_t init, struct error *err);
/* Deletes the table that this process created, if any. On failure its cleanup record stays. */
void firewall_lower(void);
/*
 * Deletes the table that the cleanup record `text` describes, and returns whether the record can be
 * dropped. The table stays while a process that it confines is alive, and if it is in another
 * network namespace.
 */
bool firewall_remove(const char *text);
/* Lets the live run of `plan` connect to one more port of 127.0.0.1. */
int firewall_open_port(const struct plan *plan, uint16_t port, struct error *err);
