/* Closes inherited descriptors one by one, in a newly forked process on macOS. */
#include "base/fd.h"

#include <libproc.h>
#include <unistd.h>

/* No caller keeps this many, so a full batch always has a descriptor to close and the loop ends. */
enum { BATCH = 1024 };

static bool is_kept(int fd, const int *keep, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (keep[i] == fd)
			return true;
	return fd <= STDERR_FILENO;
}

/*
 * macOS has no close_range(), and an open descriptor may lie above the present RLIMIT_NOFILE. So
 * proc_pidinfo() is asked which descriptors are open.
 */
int fd_close_others(const int *keep, size_t count)
{
	struct proc_fdinfo open[BATCH];
	int size;

	do {
		size = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, open, sizeof(open));
		if (size <= 0)
			return -1;
		for (size_t i = 0; i < (size_t)size / sizeof(*open); i++)
			if (!is_kept(open[i].proc_fd, keep, count))
				close(open[i].proc_fd);
	} while (size == sizeof(open));
	return 0;
}
