/* The door reads a stranger's bytes with the host's network in reach, so it keeps little else. */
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

/* Not the command's stand-in, which a wall may match. No allocation scheme hands this one out. */
enum { DOOR_ID = 2147000000 };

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

/* Each is allowed where `argument & mask` equals `value`. */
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

	/* Root of a user namespace may have no such id, and is nobody special outside it. */
	if (geteuid() == 0 &&
	    (setgroups(0, NULL) < 0 || setgid(DOOR_ID) < 0 || setuid(DOOR_ID) < 0) && host()->root)
		return error_sys(err, "setuid", NULL);
	if (syscall(SYS_capset, &header, none) < 0)
		return error_sys(err, "capset", NULL);
	/* A change of uid forgets the parent-death signal. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
	    process_die_with(parent) < 0)
		return error_sys(err, "prctl", NULL);
	return 0;
}

/* A network manager keeps its resolv.conf in a directory of its own, and replaces it there. */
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
	/* All of /etc, because a file that is replaced there loses a rule of its own. */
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

/* ENOSYS, because that is what makes libc fall back from clone3, whose flags no filter can see. */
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
