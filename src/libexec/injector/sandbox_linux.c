/* Confines cordon-injector on Linux: it drops privileges, then applies seccomp. */
#include "libexec/injector/sandbox.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "sandbox/kernel/helper.h"
#include "sandbox/net/injector_protocol.h"

/*
 * No call here takes a path or an address, so the process reaches only the descriptors that it is
 * given. sendmsg() can take an address, so it is allowed only on the socket to the supervisor.
 */
/* clang-format off */
static const char *const plain_calls[] = {
	"read", "write", "readv", "writev", "close", "recvfrom", "recvmsg", "shutdown",
	"getsockopt", "setsockopt", "epoll_ctl", "epoll_wait", "epoll_pwait", "epoll_pwait2",
	"brk", "mmap", "mremap", "munmap", "mprotect", "madvise", "futex", "exit", "exit_group",
	"rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall",
	"getpid", "gettid", "getrandom", "clock_gettime", "gettimeofday", "time", NULL,
};
/* clang-format on */

static const struct narrowed_call narrowed_calls[] = {
	{ "sendmsg", 0, UINT32_MAX, INJECTOR_FD_SUPERVISOR },
	{ "ioctl", 1, UINT32_MAX, FIONREAD },
	{ "fcntl", 1, UINT32_MAX, F_SETFD },
	{ "fcntl", 1, UINT32_MAX, F_GETFL },
	{ 0 },
};

int injector_confine(struct error *err)
{
	if (helper_drop_privileges(HELPER_INJECTOR_ID, err) < 0)
		return -1;
	return helper_restrict_calls(plain_calls, narrowed_calls, err);
}
