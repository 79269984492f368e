/* Polls for a lock, because flock() has no timeout. Runs in any process. */
#include "base/lock.h"

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <sys/file.h>

#include "base/clock.h"

enum { RETRY_MS = 2 };

int lock_wait(int fd, int operation, int64_t timeout_ms)
{
	const int64_t deadline = clock_ms() + timeout_ms;

	while (flock(fd, operation | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK || clock_ms() >= deadline)
			return -1;
		poll(NULL, 0, RETRY_MS);
	}
	return 0;
}

bool lock_is_held(int fd)
{
	return flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}
