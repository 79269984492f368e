/*
 * Enforces limits by a cgroup, or else by RLIMIT_NPROC. limits_enter() runs in the command's
 * process, and the rest in the supervisor.
 */
#include "sandbox/kernel/limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/host.h"
#include "base/text.h"
#include "sandbox/kernel/cgroup.h"

/* The largest value that pids.max accepts, and the most processes that Linux can have. */
enum { PIDS_CEILING = 4194304 };

static bool kernel_at_least(long major, long minor)
{
	char *rest;
	const long has = strtol(host()->kernel, &rest, 10);

	return has > major || (has == major && *rest && strtol(rest + 1, NULL, 10) >= minor);
}

/*
 * Whether RLIMIT_NPROC would count only the run's processes. It counts all those of a uid, and
 * since Linux 5.14 it counts them separately in each user namespace.
 */
static bool rlimit_counts_run_only(const struct plan *plan)
{
	const bool own_users = plan->boundary.isolation != ISOLATION_NONE ||
			       plan->boundary.confinement == CONFINEMENT_BUBBLEWRAP;

	return plan->identity.host_uid || (own_users && kernel_at_least(5, 14));
}

static int refuse(const char *flag, const char *advice, struct error *err)
{
	error_prefix(err, "%s needs a delegated cgroup v2 controller", flag);
	error_advise(err, "%s", advice);
	return error_as(err, REFUSAL_RULE_UNENFORCEABLE);
}

int limits_prepare(struct plan *plan, struct error *err)
{
	struct limits *limits = &plan->limits;
	struct cgroup cgroup;
	struct error why;

	if (limits->means || (!limits->processes && !limits->memory))
		return 0;
	if (plan->boundary.confinement == CONFINEMENT_CONTAINER)
		return 0; /* The container engine enforces the limits. */
	if (cgroup_find(plan->id, limits, &cgroup, &why) == 0) {
		limits->means = LIMITS_BY_CGROUP;
		return 0;
	}
	if (limits->memory && !text_equal(host()->platform, "linux"))
		return error_refuse(
			err, REFUSAL_RULE_UNENFORCEABLE,
			"--max-memory needs a cgroup, which Linux alone has; drop the limit");
	if (limits->memory) {
		*err = why;
		return refuse("--max-memory",
			      "start cordon under `systemd-run --user --scope`, or drop the limit",
			      err);
	}
	if (host()->root && !plan->identity.host_uid) {
		*err = why;
		return refuse("--max-processes, for a command that runs as root,",
			      "choose a confinement other than none, or drop the limit", err);
	}
	limits->means = LIMITS_BY_RLIMIT;
	if (!rlimit_counts_run_only(plan))
		strv_push(&plan->notes, "--max-processes also counts this user's other processes");
	return 0;
}

static int put_number(const struct cgroup *cgroup, const char *file, int64_t value,
		      struct error *err)
{
	return file_put(path_join(cgroup->path, file), mem_printf("%" PRId64, value), err);
}

/* Adds one for init, which pids.max and RLIMIT_NPROC both count but the user did not ask for. */
static int64_t with_init(int64_t processes)
{
	return processes < PIDS_CEILING ? processes + 1 : PIDS_CEILING;
}

static int apply(const struct limits *limits, const struct cgroup *cgroup, struct error *err)
{
	if (limits->processes &&
	    put_number(cgroup, "pids.max", with_init(limits->processes), err) < 0)
		return -1;
	if (!limits->memory)
		return 0;
	/*
	 * Forbid swap, or memory over the limit would only be swapped out. A kernel without swap
	 * has no memory.swap.max.
	 */
	if (path_exists(path_join(cgroup->path, "memory.swap.max")) &&
	    put_number(cgroup, "memory.swap.max", 0, err) < 0)
		return -1;
	return put_number(cgroup, "memory.max", limits->memory, err);
}

int limits_attach(const struct plan *plan, pid_t init, struct error *err)
{
	struct cgroup cgroup;

	if (!text_equal(plan->limits.means, LIMITS_BY_CGROUP))
		return 0;
	if (cgroup_enter(plan, init, &cgroup, err) < 0 || apply(&plan->limits, &cgroup, err) < 0)
		return error_as(err, REFUSAL_RULE_UNENFORCEABLE);
	return 0;
}

int limits_enter(const struct plan *plan, struct error *err)
{
	const rlim_t wanted = (rlim_t)with_init(plan->limits.processes);
	struct rlimit limit;

	if (!text_equal(plan->limits.means, LIMITS_BY_RLIMIT))
		return 0;
	if (getrlimit(RLIMIT_NPROC, &limit) < 0)
		return error_sys(err, "getrlimit", NULL);
	limit.rlim_cur = limit.rlim_cur < wanted ? limit.rlim_cur : wanted;
	limit.rlim_max = limit.rlim_max < wanted ? limit.rlim_max : wanted;
	return setrlimit(RLIMIT_NPROC, &limit) < 0 ? error_sys(err, "setrlimit", NULL) : 0;
}

void limits_release(const struct plan *plan)
{
	if (text_equal(plan->limits.means, LIMITS_BY_CGROUP))
		cgroup_leave();
}
