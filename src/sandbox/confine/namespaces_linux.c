/*
 * The `namespaces` confinement: a root directory that holds only the grant (the allowed paths), and
 * a seccomp filter. An agent's own sandbox works inside it. struct confinement_ops names the
 * process in which each function runs.
 */
#include "sandbox/confine/confine.h"
#include "sandbox/confine/native.h"
#include "sandbox/kernel/landlock_rules.h"
#include "sandbox/kernel/steps.h"

static int prepare(struct plan *plan, void **state, struct error *err)
{
	*state = native_state_new(plan);
	if (plan->boundary.isolation != ISOLATION_FULL)
		return error_refuse(
			err, REFUSAL_CONFINEMENT_UNAVAILABLE,
			"namespaces needs mount and pid namespaces with a fresh /proc; use "
			"--confinement landlock");
	return landlock_rules_check_network(plan, err);
}

static int pre_exec(const struct plan *plan, void *state, struct error *err)
{
	static const struct setup_step steps[] = {
		{ "privileges", native_drop_privileges }, /* The next two need no_new_privs. */
		/* File rules are left out, because they would forbid a nested sandbox to mount. */
		{ "landlock", native_landlock_network },
		{ "seccomp", native_seccomp },
		{ 0 },
	};

	return steps_run(steps, plan, state, err);
}

const struct confinement_ops namespaces_ops = {
	.prepare = prepare,
	.pre_fork = native_pre_fork,
	.post_fork = native_post_fork,
	.setup_mounts = native_build_rootfs,
	.pre_exec = pre_exec,
	.listener = &native_listener,
};
