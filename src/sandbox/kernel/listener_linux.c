/* Creates the run's seccomp listener. Runs in the command's process, or in cordon-entry. */
#include "sandbox/kernel/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Older headers lack these, which came with Linux 5.19 and 6.6. */
#define SET_FLAGS SECCOMP_IOW(4, __u64)
enum { WAIT_KILLABLE_RECV = 1 << 5, SYNC_WAKE_UP = 1 };

int listener_install(const struct sock_fprog *program, struct fd_list *fds)
{
	auto_close int mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	auto_close int list = mounts < 0 ? -1 : open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);

	if (list < 0)
		return -1;
	/* With the second flag, a signal cannot interrupt a call that the supervisor has begun. */
	auto_close int calls =
		(int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			     SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE_RECV, program);

	if (calls < 0 && errno == EINVAL)
		calls = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				     SECCOMP_FILTER_FLAG_NEW_LISTENER, program);
	if (calls < 0)
		return -1;
	/* If a filter around cordon forbids the listener's requests, no call could be answered. */
	if (ioctl(calls, SECCOMP_IOCTL_NOTIF_ID_VALID, &(__u64){ 0 }) < 0 && errno != ENOENT)
		return -1;
	/* Where the kernel can, it switches straight to the supervisor, which is faster. */
	(void)ioctl(calls, SET_FLAGS, (unsigned long)SYNC_WAKE_UP);
	fds->at[LISTENER_CALLS] = fd_take(&calls);
	fds->at[LISTENER_MOUNTS] = fd_take(&mounts);
	fds->at[LISTENER_MOUNT_LIST] = fd_take(&list);
	fds->count = LISTENER_FD_COUNT;
	return 0;
}
