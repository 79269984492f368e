/* Enters a live run's mount namespace to mount its private copies. Runs in the supervisor. */
#include "sandbox/kernel/remount.h"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/process.h"
#include "sandbox/kernel/mount.h"

enum { ATTEMPTS = 5, RETRY_MS = 1 };

static bool is_copy(const struct rule *rule)
{
	return rule->source && rule->access == ACCESS_PROTECT;
}

/* The run can write the directory, so no link is followed. */
static bool attach(const struct rule *rule, int clone)
{
	const struct open_how how = { .flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
				      .resolve = RESOLVE_NO_SYMLINKS };
	auto_close int point = (int)syscall(SYS_openat2, AT_FDCWD, rule->path, &how, sizeof(how));
	struct stat there, copy;
	struct error ignored;

	if (point < 0 || fstat(point, &there) < 0 || fstat(clone, &copy) < 0 ||
	    S_ISLNK(there.st_mode))
		return false;
	return (there.st_dev == copy.st_dev && there.st_ino == copy.st_ino) ||
	       mount_attach_at(&clone, point, rule->path, &ignored) == 0;
}

/*
 * Runs in the child. An ordinary user has every capability in the run's user namespace, and can
 * clone the copies there from a new mount namespace, which still shows the host's files.
 */
static bool enter_and_attach(const struct plan *plan, int mounts)
{
	int *clones = mem_alloc((plan->rules.count + 1) * sizeof(int));
	bool attached = true;
	struct error ignored;

	if (!plan->identity.host_uid &&
	    (setns(ioctl(mounts, NS_GET_USERNS), CLONE_NEWUSER) < 0 || unshare(CLONE_NEWNS) < 0))
		return false;
	for (size_t i = 0; i < plan->rules.count; i++)
		if (is_copy(&plan->rules.at[i]))
			clones[i] = mount_clone_rule(plan->rules.at[i].source,
						     plan->identity.host_uid, &ignored);
	if (setns(mounts, CLONE_NEWNS) < 0)
		return false;
	for (size_t i = 0; i < plan->rules.count; i++)
		if (is_copy(&plan->rules.at[i]))
			attached = attach(&plan->rules.at[i], clones[i]) && attached;
	return attached;
}

bool remount_copies(const struct plan *plan, int mounts, bool certain)
{
	bool needed = false;
	struct stat status;

	list_foreach(rule, &plan->rules)
		needed = needed || (is_copy(rule) && (certain || lstat(rule->path, &status) < 0 ||
						      status.st_ino != rule->inode));
	/* The kernel removes the mount just before the new file gets its name. */
	for (int attempt = 0; needed && attempt < ATTEMPTS; attempt++) {
		poll(NULL, 0, attempt ? RETRY_MS : 0);
		const pid_t pid = fork();

		if (pid == 0)
			_exit(!enter_and_attach(plan, mounts));
		needed = pid < 0 || process_wait(pid) != 0;
	}
	return !needed;
}
