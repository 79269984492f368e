/* Walks a seat one component at a time, by descriptor. Runs in the supervisor. */
#include "sandbox/home/seat_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/fd.h"

enum { OPEN_DIRECTORY = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

int seat_set_aside(struct seat *seat, int parent, const char *name)
{
	const char *aside = mem_printf("%.200s.set-aside-%s", path_name(name), seat->plan->id);

	if (renameat(parent, path_name(name), parent, aside) < 0)
		return -1;
	strv_push(seat->notes,
		  mem_printf("the run's own ~/%s was in the way, and is kept as %s", name, aside));
	return 0;
}

static int open_directory(struct seat *seat, int parent, const char *name, bool create)
{
	const int fd = openat(parent, path_name(name), OPEN_DIRECTORY);

	if (fd >= 0 || !create || !errno_means_absent(errno))
		return fd;
	if (errno != ENOENT && seat_set_aside(seat, parent, name) < 0)
		return -1;
	/* Another launch on this seat may make it first. */
	if (mkdirat(parent, path_name(name), 0700) == 0)
		strv_push(&seat->created, name);
	else if (errno != EEXIST)
		return -1;
	return openat(parent, path_name(name), OPEN_DIRECTORY);
}

int seat_open_parent(struct seat *seat, const char *name, bool create)
{
	int fd = open(seat->plan->seat, OPEN_DIRECTORY);

	for (const char *slash = name; fd >= 0 && (slash = strchr(slash + 1, '/'));) {
		auto_close int parent = fd;
		const char *prefix = mem_ndup(name, (size_t)(slash - name));

		errno = EINVAL;
		fd = strcmp(path_name(prefix), "..") == 0
			     ? -1
			     : open_directory(seat, parent, prefix, create);
	}
	return fd;
}
