/*
 * The git directory that holds a real configuration file or directory of hooks. A run can write
 * that directory, so it is opened once and used by descriptor. Runs in the `cordon` process.
 */
#pragma once

#include "base/error.h"

struct git_directory {
	int fd;		  /* Start it as -1. */
	const char *path; /* The real path that is worked on. */
	const char *name; /* Its name in the directory. */
	const char *lock; /* The name of git's lock file, while this process holds it. */
};

/* Opens the directory of `path`. Fails if a link is on the way, which could lead anywhere. */
int git_directory_open(struct git_directory *directory, const char *path, struct error *err);
/*
 * Takes git's own lock for the file, which keeps out git on the host and in every run. A run could
 * leave a lock file or a read-only directory to stop the screening, so `force` overcomes both.
 */
int git_directory_lock(struct git_directory *directory, bool force, struct error *err);
/* Renames `name`. Returns the new name, which is random so that no run can have taken it. */
const char *git_directory_set_aside(const struct git_directory *directory, const char *name,
				    struct error *err);
/* Releases the lock too. */
void git_directory_close(struct git_directory *directory);
