/*
 * The `none` confinement, which measurements use as their control. It has no file boundary, but it
 * keeps init and the network isolation. struct confinement_ops names the process in which each
 * function runs.
 */
#include "sandbox/confine/confine.h"
#include "sandbox/confine/native.h"
#include "sandbox/kernel/isolate.h"
#include "sandbox/kernel/landlock_rules.h"
#include "sandbox/kernel/rootfs.h"

static int prepare(struct plan *plan, void **state, struct error *err)
{
	*state = native_state_new(plan);
	if (confine_drop_rules(plan, err) < 0)
		return -1;
	return plan->port_fence ? landlock_rules_check_network(plan, err) : 0;
}

static int setup_mounts(const struct plan *plan, void *state, struct error *err)
{
	(void)state;
	if (plan->boundary.isolation != ISOLATION_FULL)
		return 0;
	if (rootfs_fresh_proc(err) < 0)
		return -1;
	strv_foreach(mask, &plan->masks)
		if (rootfs_mask(mask, err) < 0)
			return -1;
	return 0;
}

static int pre_exec(const struct plan *plan, void *state, struct error *err)
{
	const bool brokered = plan->boundary.rung == RUNG_SOCKET_BROKER;
	const bool filtered = brokered || plan->boundary.rung == RUNG_SECCOMP;
	const bool fenced = brokered || plan->port_fence;

	if ((filtered || fenced) && isolate_forbid_new_privileges(err) < 0)
		return -1;
	if (fenced && landlock_rules_apply_network(plan, err) < 0)
		return -1;
	return filtered ? native_seccomp(plan, state, err) : 0;
}

const struct confinement_ops none_ops = { .prepare = prepare,
					  .setup_mounts = setup_mounts,
					  .pre_exec = pre_exec,
					  .listener = &native_listener };
