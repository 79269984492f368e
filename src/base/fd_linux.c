/* Closes inherited descriptors with close_range(2), in a newly forked process on Linux. */
#include "base/fd.h"

#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

int fd_close_others(const int *keep, size_t count)
{
	for (unsigned int first = 3;;) {
		unsigned int next = UINT_MAX;

		for (size_t i = 0; i < count; i++)
			if (keep[i] >= (int)first && (unsigned int)keep[i] < next)
				next = (unsigned int)keep[i];
		if (next > first && syscall(SYS_close_range, first, next - 1, 0) < 0)
			return -1;
		if (next == UINT_MAX)
			return 0;
		first = next + 1;
	}
}
