/*
 * Clones, idmaps and attaches mounts. Runs in init, and in the supervisor when that is root. The
 * calls go through syscall(), because glibc has functions for them only from version 2.36.
 */
#include "sandbox/kernel/mount.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/process.h"

/* The user namespace that describes an idmapped mount. No process runs in it. */
struct mapping {
	uid_t uid, host_uid;
	gid_t gid;
	int fd;
};

/*
 * The text of a uid_map or gid_map that maps `owner` to `host_uid`. The other ids below `host_uid`
 * map to themselves, because a file with an unmapped owner cannot even be renamed.
 */
static const char *id_map_text(unsigned int owner, unsigned int host_uid)
{
	const char *below = owner ? mem_printf("0 0 %u\n", owner) : "";
	const char *above = owner + 1 < host_uid ? mem_printf("%u %u %u\n", owner + 1, owner + 1,
							      host_uid - owner - 1)
						 : "";

	return mem_printf("%s%u %u 1\n%s", owner < host_uid ? below : "", owner, host_uid, above);
}

/*
 * Forks a child into a new user namespace, where it exits at once: a zombie keeps its namespace
 * until it is reaped. Signals are blocked so that none of our handlers runs in the child.
 */
static pid_t fork_holder(void)
{
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	const pid_t pid = (pid_t)syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0);

	if (pid == 0)
		_exit(0);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return pid;
}

static int open_mapping(const struct mapping *wanted, struct error *err)
{
	const pid_t holder = fork_holder();
	const char *process = mem_printf("/proc/%d", holder);
	int fd = holder < 0 ? error_sys(err, "clone", NULL) : -1;

	if (holder > 0 &&
	    file_put(path_join(process, "uid_map"), id_map_text(wanted->uid, wanted->host_uid),
		     err) == 0 &&
	    file_put(path_join(process, "gid_map"), id_map_text(wanted->gid, wanted->host_uid),
		     err) == 0) {
		fd = open(path_join(process, "ns/user"), O_RDONLY | O_CLOEXEC);
		if (fd < 0)
			error_sys(err, "open", path_join(process, "ns/user"));
	}
	if (holder > 0)
		process_wait(holder);
	return fd;
}

/*
 * Returns the user namespace for a rule's owner. Most plans have one owner, so the last is cached.
 */
static int mapping_for(const struct rule *rule, uid_t host_uid, struct error *err)
{
	static struct mapping last = { .fd = -1 };

	if (last.fd < 0 || last.uid != rule->uid || last.gid != rule->gid ||
	    last.host_uid != host_uid) {
		fd_close(&last.fd);
		last = (struct mapping){ .uid = rule->uid, .gid = rule->gid, .host_uid = host_uid };
		last.fd = open_mapping(&last, err);
	}
	return last.fd;
}

/*
 * Clones a mount, idmapped if `mapping` is not -1. MS_PRIVATE keeps whatever is later mounted on
 * the clone from propagating to the host.
 */
static int clone_mount(const char *path, uint64_t attributes, int mapping, struct error *err)
{
	struct mount_attr change = {
		.attr_set = attributes | MOUNT_ATTR_NOSUID | (mapping < 0 ? 0 : MOUNT_ATTR_IDMAP),
		.propagation = MS_PRIVATE,
		.userns_fd = mapping < 0 ? 0U : (unsigned int)mapping,
	};
	auto_close int mount_fd = (int)syscall(SYS_open_tree, AT_FDCWD, path,
					       OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE |
						       AT_SYMLINK_NOFOLLOW);

	if (mount_fd < 0)
		return error_sys(err, "open_tree", path);
	if (syscall(SYS_mount_setattr, mount_fd, "", AT_EMPTY_PATH | AT_RECURSIVE, &change,
		    sizeof(change)) == 0)
		return fd_take(&mount_fd);
	error_sys(err, "mount_setattr", path);
	if (mapping >= 0)
		error_advise(err,
			     "root needs a file system with idmapped mounts there; use another, or "
			     "run cordon as an ordinary user");
	return -1;
}

int mount_clone(const char *path, uint64_t attributes, struct error *err)
{
	return clone_mount(path, attributes, -1, err);
}

int mount_clone_rule(const struct rule *rule, uid_t host_uid, struct error *err)
{
	const uint64_t attributes = (rule_is_writable(rule) ? 0 : MOUNT_ATTR_RDONLY) |
				    (path_within(rule->path, "/dev") ? 0 : MOUNT_ATTR_NODEV);
	const int mapping = host_uid ? mapping_for(rule, host_uid, err) : -1;
	struct stat status;

	if (host_uid && mapping < 0)
		return -1;
	auto_close int mount_fd = clone_mount(rule->path, attributes, mapping, err);

	if (mount_fd < 0)
		return -1;
	if (fstat(mount_fd, &status) < 0)
		return error_sys(err, "fstat", rule->path);
	/*
	 * Another run's agent could have replaced the path with a link since the plan was made.
	 * Checking the clone itself leaves no later moment for that.
	 */
	if (status.st_ino != rule->inode || (status.st_mode & S_IFMT) != (rule->mode & S_IFMT))
		return error_set(err, "%s was replaced during the launch; try again", rule->path);
	return fd_take(&mount_fd);
}

int mount_attach(int *mount_fd, const char *path, struct error *err)
{
	auto_close int taken = fd_take(mount_fd);

	if (syscall(SYS_move_mount, taken, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return error_sys(err, "move_mount", path);
	return 0;
}

int mount_attach_at(int *mount_fd, int point, const char *path, struct error *err)
{
	auto_close int taken = fd_take(mount_fd);

	if (syscall(SYS_move_mount, taken, "", point, "",
		    MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) < 0)
		return error_sys(err, "move_mount", path);
	return 0;
}
