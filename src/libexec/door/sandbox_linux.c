/* Confines cordon-door on Linux: it drops privileges, then applies Landlock, then seccomp. */
#include "libexec/door/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/sockios.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/host.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/kernel/landlock_abi.h"

/*
 * A door started by root takes this uid and gid. It differs from the command's host uid, whose
 * packets the firewall may reject, and lies outside the ranges that systems allocate.
 */
enum { DOOR_ID = 2147000000 };

/* These system calls are allowed with any arguments. */
/* clang-format off */
static const char *const plain_calls[] = {
	"read", "write", "readv", "writev", "pread64", "lseek", "close", "pipe2", "splice",
	"accept4", "bind", "listen", "connect", "shutdown", "getsockopt", "setsockopt",
	"getsockname", "recvfrom", "recvmsg", "sendto", "sendmsg", "sendmmsg",
	"epoll_ctl", "epoll_wait", "epoll_pwait", "epoll_pwait2", "poll", "ppoll",
	"brk", "mmap", "mremap", "munmap", "mprotect", "madvise",
	"futex", "rseq", "set_robust_list", "sched_yield", "sched_getaffinity", "exit", "exit_group",
	"rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall",
	"fstat", "stat", "newfstatat", "statx", "uname", "getpid", "gettid", "getrandom",
	"clock_gettime", "gettimeofday",
};
/* clang-format on */

#define OPEN_CHANGES (O_ACCMODE | O_CREAT | O_TRUNC)

/* These system calls are allowed only when the numbered argument, masked, equals `value`. */
static const struct {
	const char *name;
	unsigned argument;
	uint32_t mask, value;
} narrowed_calls[] = {
	{ "socket", 0, UINT32_MAX, AF_INET },	    { "socket", 0, UINT32_MAX, AF_INET6 },
	{ "openat", 2, OPEN_CHANGES, O_RDONLY },    { "open", 1, OPEN_CHANGES, O_RDONLY },
	{ "clone", 0, CLONE_THREAD, CLONE_THREAD }, { "ioctl", 1, UINT32_MAX, FIONREAD },
	{ "ioctl", 1, UINT32_MAX, SIOCOUTQ },	    { "fcntl", 1, UINT32_MAX, F_SETFD },
	{ "fcntl", 1, UINT32_MAX, F_GETFL },	    { "fcntl", 1, UINT32_MAX, F_SETFL },
	{ "fcntl", 1, UINT32_MAX, F_SETPIPE_SZ },
};

static int drop_privileges(struct error *err)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
	const pid_t parent = getppid();

	/*
	 * A failure is fatal only for the machine's real root. In a user namespace DOOR_ID may be
	 * unmapped, and uid 0 there has no privilege outside the namespace.
	 */
	if (geteuid() == 0 &&
	    (setgroups(0, NULL) < 0 || setgid(DOOR_ID) < 0 || setuid(DOOR_ID) < 0) && host()->root)
		return error_sys(err, "setuid", NULL);
	if (syscall(SYS_capset, &header, none) < 0)
		return error_sys(err, "capset", NULL);
	/* Changing the uid clears PR_SET_PDEATHSIG, so process_die_with() sets it again. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
	    process_die_with(parent) < 0)
		return error_sys(err, "prctl", NULL);
	return 0;
}

/*
 * Returns the path to allow for reading `path`. If `path` links into /run, that is the target's
 * whole directory, because a network manager replaces the file there and a Landlock rule follows
 * the inode.
 */
static const char *linked_file(const char *path)
{
	const char *real = path_resolve(path, NULL);

	return real && text_after(path_parent(real), "/run/") && !path_within(real, "/run/user")
		       ? path_parent(real)
		       : path;
}

static int restrict_files(int abi, struct error *err)
{
	const struct landlock_handled all = { LANDLOCK_EVERYTHING, 0,
					      LANDLOCK_SCOPE_ABSTRACT | LANDLOCK_SCOPE_SIGNALS };
	/*
	 * All of /etc is allowed, because a rule on a single file is lost when the file is
	 * replaced.
	 */
	const char *const readable[] = {
		"/etc",
		linked_file("/etc/resolv.conf"),
		linked_file("/etc/hosts"),
		"/lib",
		"/lib64",
		"/usr/lib",
		"/usr/lib64",
		"/nix/store",
	};
	struct landlock ruleset;

	if (landlock_begin(&ruleset, abi, all, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(readable); i++)
		if (landlock_allow_path(&ruleset, readable[i], LANDLOCK_READ_FILE, err) < 0 &&
		    err->errnum != EACCES)
			return -1;
	return landlock_commit(&ruleset, err);
}

/*
 * Loads the seccomp allow-list. Other calls fail with ENOSYS, because that makes libc fall back
 * from clone3(), whose flags a filter cannot inspect, to clone().
 */
static int restrict_calls(struct error *err)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
	int result = filter ? 0 : -ENOMEM;

	for (size_t i = 0; !result && i < COUNT(plain_calls); i++) {
		const int call = seccomp_syscall_resolve_name(plain_calls[i]);

		if (call >= 0)
			result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
	}
	for (size_t i = 0; !result && i < COUNT(narrowed_calls); i++) {
		const int call = seccomp_syscall_resolve_name(narrowed_calls[i].name);

		if (call >= 0)
			result = seccomp_rule_add(
				filter, SCMP_ACT_ALLOW, call, 1,
				SCMP_CMP(narrowed_calls[i].argument, SCMP_CMP_MASKED_EQ,
					 narrowed_calls[i].mask, narrowed_calls[i].value));
	}
	if (!result)
		result = seccomp_load(filter);
	seccomp_release(filter);
	errno = -result;
	return result ? error_sys(err, "seccomp", NULL) : 0;
}

int door_confine(struct error *err)
{
	const int abi = host()->landlock_abi;

	if (drop_privileges(err) < 0 || restrict_files(abi, err) < 0)
		return -1;
	return restrict_calls(err);
}
