/* Opens and locks a git directory that a run could write. Runs in the `cordon` process. */
#include "sandbox/git/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"

enum { LOCK_WAIT_MS = 2000, LOCK_RETRY_MS = 5 };

int git_directory_open(struct git_directory *directory, const char *path, struct error *err)
{
	const char *parent = path_parent(path), *real = path_resolve(parent, NULL);
	struct stat opened, named;

	*directory = (struct git_directory){ -1, path, path_name(path) };
	if (!real || lstat(parent, &named) < 0)
		return error_sys(err, "open", parent);
	if (!text_equal(real, parent))
		return error_set(err, "%s now leads through a link", parent);
	/* git can use a directory that it may enter but not list, so that must not stop cordon. */
	if ((named.st_mode & (S_IRUSR | S_IXUSR)) == S_IXUSR &&
	    fchmodat(AT_FDCWD, parent, (named.st_mode & ALLPERMS) | S_IRUSR, AT_SYMLINK_NOFOLLOW) <
		    0)
		return error_sys(err, "chmod", parent);
	directory->fd = open(parent, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (directory->fd < 0 || fstat(directory->fd, &opened) < 0)
		return error_sys(err, "open", parent);
	if (named.st_ino != opened.st_ino || named.st_dev != opened.st_dev)
		return error_set(err, "%s was replaced just now", parent);
	return 0;
}

const char *git_directory_set_aside(const struct git_directory *directory, const char *name,
				    struct error *err)
{
	const char *aside = mem_printf("%s.set-aside-%s", name, clock_new_id('r'));

	if (renameat(directory->fd, name, directory->fd, aside) == 0)
		return aside;
	error_sys(err, "rename", name);
	return NULL;
}

int git_directory_lock(struct git_directory *directory, bool force, struct error *err)
{
	const char *lock = mem_printf("%s.lock", directory->name);
	const int64_t deadline = clock_ms() + LOCK_WAIT_MS;
	struct stat status;

	if (force && fstat(directory->fd, &status) == 0 && (~status.st_mode & S_IRWXU))
		fchmod(directory->fd, (status.st_mode & ALLPERMS) | S_IRWXU);
	while (!directory->lock) {
		auto_close int fd =
			openat(directory->fd, lock, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

		if (fd >= 0)
			directory->lock = lock;
		else if (errno == EEXIST && clock_ms() < deadline)
			poll(NULL, 0, LOCK_RETRY_MS);
		else if (errno == EEXIST && force && git_directory_set_aside(directory, lock, err))
			force = false;
		else
			return error_sys(err, "create", mem_printf("%s.lock", directory->path));
	}
	return 0;
}

void git_directory_close(struct git_directory *directory)
{
	if (directory->lock)
		unlinkat(directory->fd, directory->lock, 0);
	directory->lock = NULL;
	fd_close(&directory->fd);
}
