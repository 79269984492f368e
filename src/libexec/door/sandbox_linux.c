/* Confines cordon-door on Linux: it drops privileges, then applies Landlock, then seccomp. */
#include "libexec/door/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/host.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/kernel/helper.h"
#include "sandbox/kernel/landlock_abi.h"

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
	"clock_gettime", "gettimeofday", NULL,
};
/* clang-format on */

#define OPEN_CHANGES (O_ACCMODE | O_CREAT | O_TRUNC)

static const struct narrowed_call narrowed_calls[] = {
	{ "socket", 0, UINT32_MAX, AF_INET },	    { "socket", 0, UINT32_MAX, AF_INET6 },
	{ "openat", 2, OPEN_CHANGES, O_RDONLY },    { "open", 1, OPEN_CHANGES, O_RDONLY },
	{ "clone", 0, CLONE_THREAD, CLONE_THREAD }, { "ioctl", 1, UINT32_MAX, FIONREAD },
	{ "ioctl", 1, UINT32_MAX, SIOCOUTQ },	    { "fcntl", 1, UINT32_MAX, F_SETFD },
	{ "fcntl", 1, UINT32_MAX, F_GETFL },	    { "fcntl", 1, UINT32_MAX, F_SETFL },
	{ "fcntl", 1, UINT32_MAX, F_SETPIPE_SZ },   { 0 },
};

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

int door_confine(struct error *err)
{
	const int abi = host()->landlock_abi;

	if (helper_drop_privileges(HELPER_DOOR_ID, err) < 0 || restrict_files(abi, err) < 0)
		return -1;
	return helper_restrict_calls(plain_calls, narrowed_calls, err);
}
