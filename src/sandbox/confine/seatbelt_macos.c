/*
 * The confinements of macOS: `seatbelt`, and `none`, which also needs a Seatbelt profile to isolate
 * the network. Runs in the supervisor, and only sets the plan's sandbox-exec prefix.
 */
#include "sandbox/kernel/seatbelt_profile.h"

#include <unistd.h>

#include "base/host.h"
#include "sandbox/confine/confine.h"

static int set_prefix(struct plan *plan, struct error *err)
{
	if (access(SEATBELT_PROGRAM, X_OK) < 0) {
		error_sys(err, "access", SEATBELT_PROGRAM);
		error_advise(err, "use a Linux virtual machine");
		return error_as(err, REFUSAL_CONFINEMENT_UNAVAILABLE);
	}
	plan->prefix = seatbelt_prefix(plan);
	/*
	 * sandbox-exec exits 71 if it cannot start the program. Going through a shell gives the
	 * usual 126 or 127.
	 */
	if (!path_search(*plan->argv.at, env_get(&plan->env, "PATH"), plan->workdir))
		strv_add(&plan->prefix, "/bin/sh", "-c", "exec \"$@\"", "cordon", NULL);
	return 0;
}

static int prepare_seatbelt(struct plan *plan, void **state, struct error *err)
{
	(void)state;
	if (host()->root)
		return error_refuse(err, REFUSAL_CONFINEMENT_UNAVAILABLE,
				    "under Seatbelt, root's command would keep uid 0 and read "
				    "root's files; run cordon as an ordinary user");
	return seatbelt_check(plan, err) < 0 ? -1 : set_prefix(plan, err);
}

static int prepare_none(struct plan *plan, void **state, struct error *err)
{
	(void)state;
	if (confine_drop_rules(plan, err) < 0)
		return -1;
	if (seatbelt_fences(plan))
		return set_prefix(plan, err);
	strv_push(&plan->gaps, "a daemon that the command starts outlives the run");
	return 0;
}

const struct confinement_ops *const confinements[CONFINEMENT_COUNT] = {
	[CONFINEMENT_SEATBELT] = &(const struct confinement_ops){ .prepare = prepare_seatbelt },
	[CONFINEMENT_NONE] = &(const struct confinement_ops){ .prepare = prepare_none },
};
