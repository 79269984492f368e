/* `namespaces`: a root directory that holds the grant alone. A vendor's sandbox nests inside it. */
#include "sandbox/confine/confine.h"
#include "sandbox/kernel/isolate.h"
#include "sandbox/kernel/landlock_rules.h"
#include "sandbox/kernel/rootfs.h"
#include "sandbox/kernel/seccomp.h"
#include "sandbox/kernel/steps.h"

static int prepare(struct plan *plan, struct error *err)
{
	if (plan->boundary.isolation != ISOLATION_FULL)
		return error_refuse(
			err, REFUSAL_CONFINEMENT_UNAVAILABLE,
			"namespaces needs mount and pid namespaces with a fresh /proc; use "
			"--confinement landlock");
	return landlock_rules_check_network(plan, err);
}

static int enter(const struct plan *plan, struct error *err)
{
	static const struct setup_step steps[] = {
		{ "privileges", isolate_drop_privileges }, /* The next two need no_new_privs. */
		{ "landlock",
		  landlock_rules_apply_network }, /* No file right, so mounts still nest. */
		{ "seccomp", seccomp_filter_apply },
		{ 0 },
	};

	return steps_run(steps, plan, err);
}

const struct confinement_ops namespaces_ops = {
	.prepare = prepare,
	.open = rootfs_clone_mounts,
	.close = rootfs_close_mounts,
	.enclose = rootfs_build,
	.enter = enter,
	.questions = filter_questions,
	.answer = seccomp_notify_handle,
};
