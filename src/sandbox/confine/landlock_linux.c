/*
 * The `landlock` confinement, which uses the kernel's file rules and needs no namespace. Where the
 * host has namespaces the command also gets its own root directory, which adds what Landlock
 * cannot: a private /tmp, and restrictions beneath a writable path. Landlock forbids mounting, so
 * an agent's own sandbox cannot mount in either case.
 *
 * struct confinement_ops names the process in which each function runs.
 */
#include <sys/stat.h>

#include "base/host.h"
#include "sandbox/confine/confine.h"
#include "sandbox/confine/native.h"
#include "sandbox/kernel/landlock_abi.h"
#include "sandbox/kernel/landlock_rules.h"
#include "sandbox/kernel/steps.h"

/*
 * What stays open without a private root directory. `closed_by` is the Landlock ABI that closes the
 * gap, or 0 if none does. `cordon probe` measures each of them.
 */
static const struct {
	int closed_by;
	const char *text;
} gaps[] = {
	{ 0, "modes, owners and times can be changed outside the grant" },
	{ 0, "/tmp is not writable (TMPDIR is), and /dev/shm and /dev/pts are the host's" },
	{ 0, "your System V shared memory and queues are in reach" },
	{ 0, "if cordon's init process is killed, the command's processes can outlive the run" },
	{ LANDLOCK_ABI_REFER, "links and renames across directories fail with EXDEV" },
	{ LANDLOCK_ABI_TRUNCATE, "files outside the grant can be truncated" },
	{ LANDLOCK_ABI_SCOPE, "your other processes can be signalled" },
	{ LANDLOCK_ABI_UNIX, "the host's pathname sockets are in reach" },
};

/* Finds the rules that restrict part of a writable path, which Landlock alone cannot enforce. */
static int check_rules(struct plan *plan, struct error *err)
{
	list_foreach(rule, &plan->rules) {
		const struct rule *above = plan_rule_above(plan, rule->path);

		/*
		 * Skip grants. Also skip a pinned directory: it only supports a restriction beneath
		 * it, and that restriction is reported by itself.
		 */
		if (rule->access < ACCESS_PIN ||
		    (rule->access == ACCESS_PIN && !S_ISLNK(rule->mode)))
			continue;
		if (rule_is_writable(above) &&
		    confine_cannot(
			    plan, rule,
			    "Landlock cannot restrict part of a writable path, and this host has "
			    "no mount namespace; grant less, or move it out",
			    err) < 0)
			return -1;
	}
	return 0;
}

static int prepare(struct plan *plan, void **state, struct error *err)
{
	const int abi = host()->landlock_abi;

	*state = native_state_new(plan);
	if (abi < 1)
		return error_refuse(
			err, REFUSAL_CONFINEMENT_UNAVAILABLE,
			"this kernel offers no Landlock; it needs Linux 5.13 with landlock "
			"in its lsm= list, or use --confinement namespaces");
	if (plan_has_rootfs(plan))
		return landlock_rules_check_network(plan, err);
	if (host()->root)
		return error_refuse(
			err, REFUSAL_CONFINEMENT_UNAVAILABLE,
			"without user and mount namespaces, root's command would keep uid 0 "
			"and read root's files; run cordon as an ordinary user, in a container "
			"with "
			"`useradd -m agent && chown -R agent . && runuser -u agent -- cordon run "
			"-- "
			"COMMAND`");
	for (size_t i = 0; i < COUNT(gaps); i++)
		if (!gaps[i].closed_by || abi < gaps[i].closed_by)
			strv_push(&plan->gaps, gaps[i].text);
	return check_rules(plan, err) < 0 ? -1 : landlock_rules_check_network(plan, err);
}

static int setup_mounts(const struct plan *plan, void *state, struct error *err)
{
	return plan_has_rootfs(plan) ? native_build_rootfs(plan, state, err) : 0;
}

static int pre_exec(const struct plan *plan, void *state, struct error *err)
{
	static const struct setup_step steps[] = {
		{ "privileges", native_drop_privileges }, /* The next two need no_new_privs. */
		{ "landlock", native_landlock },
		{ "seccomp", native_seccomp },
		{ 0 },
	};

	return steps_run(steps, plan, state, err);
}

const struct confinement_ops landlock_ops = {
	.prepare = prepare,
	.pre_fork = native_pre_fork,
	.post_fork = native_post_fork,
	.setup_mounts = setup_mounts,
	.pre_exec = pre_exec,
	.listener = &native_listener,
};
