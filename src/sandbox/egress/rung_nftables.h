/* The two rungs that are an nftables table in the caller's network namespace: one table a run. */
#pragma once

#include "sandbox/kernel/cleanup.h"
#include "sandbox/plan/plan.h"

#define FIREWALL_CLEANUP_KIND "table"

/* Whether this user can have either: it takes root, and nft. */
int firewall_check(struct error *err);
int firewall_raise_for_uid(const struct plan *plan, pid_t init, struct error *err);
int firewall_raise_for_cgroup(const struct plan *plan, pid_t init, struct error *err);
void firewall_lower(void);
/*
 * Deletes the table of a lease with this text, and returns whether it is gone. It stays while a
 * process is still behind it, and if it is in another network namespace.
 */
bool firewall_remove(const char *text);
