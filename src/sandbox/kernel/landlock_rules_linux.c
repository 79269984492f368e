/* Builds a plan's Landlock rules. Runs in the command's process, but for the supervisor's check. */
#include "sandbox/kernel/landlock_rules.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/host.h"
#include "sandbox/kernel/landlock_abi.h"
#include "sandbox/plan/devices.h"

enum {
	DEVICE_RIGHTS = LANDLOCK_READ | LANDLOCK_WRITE_FILE | LANDLOCK_TRUNCATE | LANDLOCK_IOCTL_DEV
};

struct landlock_path {
	const char *path;
	uint64_t rights;
};

/*
 * Rules for a run with its own root directory. Everything mounted there is meant to be read, and
 * its /tmp and /var/tmp are private.
 */
static const struct landlock_path in_rootfs[] = {
	{ "/", LANDLOCK_READ },
	{ "/tmp", LANDLOCK_EVERYTHING },
	{ "/var/tmp", LANDLOCK_EVERYTHING },
	{ 0 },
};

static bool shares_network(const struct plan *plan)
{
	return plan->boundary.rung != RUNG_NETNS;
}

int landlock_rules_check_network(struct plan *plan, struct error *err)
{
	const int abi = host()->landlock_abi;

	if (plan->port_fence && abi < LANDLOCK_ABI_TCP)
		return error_refuse(err, REFUSAL_EGRESS_WALL_UNAVAILABLE,
				    "with no network namespace, keeping an agent that is being "
				    "measured off the network needs Landlock's TCP rules; enable "
				    "user namespaces, or use Linux 6.7");
	if (shares_network(plan) && abi < LANDLOCK_ABI_SCOPE)
		strv_push(&plan->gaps, "the host's abstract sockets are in reach");
	return 0;
}

static int begin(const struct plan *plan, struct landlock *ruleset, struct landlock_handled wanted,
		 struct error *err)
{
	/*
	 * Ask for the scope only where it is needed. A Landlock layer that restricts no file access
	 * makes link() and rename() across directories fail once a layer that does is nested inside
	 * it.
	 */
	if (shares_network(plan) && plan->boundary.confinement != CONFINEMENT_NONE)
		wanted.scopes |= LANDLOCK_SCOPE_ABSTRACT;
	if (plan->port_fence)
		wanted.network = LANDLOCK_CONNECT_TCP;
	/*
	 * The supervisor binds in the command's place. Even a failed bind() to a link-local address
	 * would move a socket off the loopback device.
	 */
	if (plan->boundary.rung == RUNG_SOCKET_BROKER)
		wanted.network = LANDLOCK_CONNECT_TCP | LANDLOCK_BIND_TCP;
	if (landlock_begin(ruleset, host()->landlock_abi, wanted, err) < 0)
		return -1;
	list_foreach(port, &plan->door_ports)
		if (plan->boundary.rung == RUNG_SOCKET_BROKER &&
		    landlock_allow_port(ruleset, *port, err) < 0)
			return -1;
	list_foreach(port, &plan->host_ports)
		if (landlock_allow_port(ruleset, *port, err) < 0)
			return -1;
	return 0;
}

int landlock_rules_apply_network(const struct plan *plan, struct error *err)
{
	struct landlock ruleset;

	if (begin(plan, &ruleset, (struct landlock_handled){ 0 }, err) < 0)
		return -1;
	return landlock_commit(&ruleset, err);
}

/*
 * Allows reading beneath `path`, except for hidden paths. Landlock rules can only add access, so a
 * directory with something hidden beneath it is allowed entry by entry. As a result, the
 * directories that lead to a hidden path cannot be listed.
 */
static int allow_except_hidden(const struct plan *plan, const struct landlock *ruleset,
			       const char *path, struct error *err)
{
	auto_close int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	bool split = false;

	list_foreach(rule, &plan->rules) {
		if (rule->access != ACCESS_HIDE || !path_within(rule->path, path))
			continue;
		if (strcmp(rule->path, path) == 0)
			return 0;
		split = true;
	}
	if (!split)
		return fd >= 0 && landlock_allow_fd(ruleset, fd, LANDLOCK_READ) < 0
			       ? error_sys(err, "landlock_add_rule", path)
			       : 0;
	const struct strv names = file_list(path);

	strv_foreach(name, &names)
		if (allow_except_hidden(plan, ruleset, path_join(path, name), err) < 0)
			return -1;
	return 0;
}

static int allow_rule(const struct plan *plan, const struct landlock *ruleset,
		      const struct rule *rule, struct error *err)
{
	const struct rule *mounted = rule_mounted(rule);
	/* A socket that is granted by name needs more than read rights, or connect() would fail. */
	const bool usable = mounted->access == ACCESS_WRITE ||
			    (rule->access == ACCESS_READ && S_ISSOCK(rule->mode));

	if (!usable)
		return rule->access != ACCESS_HIDE && !plan_has_rootfs(plan)
			       ? allow_except_hidden(plan, ruleset, rule->path, err)
			       : 0;
	auto_close int fd = open(rule->path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return error_sys(err, "open", rule->path);
	if (mounted->inode && status.st_ino != mounted->inode)
		return error_set(err, "%s was replaced during the launch; try again", rule->path);
	if (landlock_allow_fd(ruleset, fd, LANDLOCK_EVERYTHING) < 0)
		return error_sys(err, "landlock_add_rule", rule->path);
	return 0;
}

/*
 * Lets the command reopen its standard streams, as through /dev/stdout, with no more access than
 * each already has. A pipe needs no rule, so errors are ignored.
 */
static void allow_standard_streams(const struct landlock *ruleset)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		const int mode = fcntl(fd, F_GETFL) & O_ACCMODE;

		landlock_allow_fd(
			ruleset, fd,
			LANDLOCK_IOCTL_DEV | (mode == O_WRONLY ? 0U : LANDLOCK_READ_FILE) |
				(mode == O_RDONLY ? 0U : LANDLOCK_WRITE_FILE | LANDLOCK_TRUNCATE));
	}
}

static int allow_paths(const struct landlock *ruleset, const struct landlock_path *entry,
		       struct error *err)
{
	for (; entry->path; entry++)
		if (landlock_allow_path(ruleset, entry->path, entry->rights, err) < 0)
			return -1;
	return 0;
}

static int allow_proc_and_devices(const struct landlock *ruleset, struct error *err)
{
	for (size_t i = 0; i < DEVICE_COUNT; i++) {
		const uint64_t rights = devices[i].flags & DEVICE_FILES
						? (uint64_t)LANDLOCK_EVERYTHING
						: DEVICE_RIGHTS;

		if (landlock_allow_path(ruleset, devices[i].path, rights, err) < 0)
			return -1;
	}
	return landlock_allow_path(ruleset, "/proc", LANDLOCK_READ, err);
}

int landlock_rules_apply(const struct plan *plan, struct error *err)
{
	const struct landlock_handled wanted = { LANDLOCK_EVERYTHING, 0, LANDLOCK_SCOPE_SIGNALS };
	struct landlock ruleset;

	if (begin(plan, &ruleset, wanted, err) < 0 || allow_proc_and_devices(&ruleset, err) < 0)
		return -1;
	if (plan_has_rootfs(plan) && allow_paths(&ruleset, in_rootfs, err) < 0)
		return -1;
	list_foreach(rule, &plan->rules)
		if (allow_rule(plan, &ruleset, rule, err) < 0)
			return -1;
	allow_standard_streams(&ruleset);
	return landlock_commit(&ruleset, err);
}
