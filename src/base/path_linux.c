/* The parts of resolving a path that depend on Linux, for any process. */
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"

/* On Linux, every process takes a real path to have only one spelling. */
const char *path_spelling(const char *real)
{
	return real;
}

int path_look_up_directly(const char *path)
{
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };
	auto_close int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));

	return fd < 0 ? errno : 0;
}
