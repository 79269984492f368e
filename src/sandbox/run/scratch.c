/* Creates, locks and removes scratch directories. Runs in the supervisor. */
#include "sandbox/run/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"

/*
 * A unix socket's path holds only 107 bytes, and programs create sockets a few levels beneath
 * TMPDIR. So a run's TMPDIR goes in the state directory only if that path is short.
 */
enum { CREATE_ATTEMPTS = 8, STATE_LENGTH_LIMIT = 44 };

/*
 * Returns this user's directory in the shared temporary directory, or NULL. Another user could
 * create that name first, so it is used only if it is ours and has mode 0700.
 */
static const char *shared_directory(bool make)
{
	const char *path = dirs_shared_scratch();
	struct stat status;

	if (make)
		mkdir(path, 0700);
	if (lstat(path, &status) < 0 || status.st_uid != geteuid() ||
	    (status.st_mode & ~(mode_t)S_ISGID) != (S_IFDIR | 0700) || access(path, W_OK) < 0)
		return NULL;
	/* access() does not ask Landlock, which is all that confines cordon inside some runs. */
	auto_close int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? NULL : path_resolve(path, NULL);
}

const char *scratch_path(const char *id, struct error *err)
{
	const char *state = path_resolve_missing(dirs()->state, NULL);

	if (!state) {
		error_sys(err, "resolve", dirs()->state);
		dirs_unwritable(err);
		return NULL;
	}
	const bool unfit =
		*id == 'r' ? strlen(state) > STATE_LENGTH_LIMIT : path_within(state, "/tmp");
	const char *shared = unfit ? shared_directory(true) : NULL;

	return path_join(shared ? shared : path_join(state, "scratch"), id);
}

const char *scratch_path_in_var_tmp(const char *id, struct error *err)
{
	const char *shared = shared_directory(true);

	return shared ? path_join(shared, id) : scratch_path(id, err);
}

/*
 * Takes an flock() on the directory itself, and returns the descriptor. Fails if the directory is
 * in use, is another user's or has just been removed.
 */
static int lock_directory(const char *path)
{
	auto_close int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &status) < 0)
		return -1;
	errno = ENOENT;
	return status.st_uid == geteuid() && status.st_nlink ? fd_take(&fd) : -1;
}

int scratch_create(const char *id, struct scratch *scratch, struct error *err)
{
	return scratch_create_at(scratch_path(id, err), scratch, err);
}

int scratch_create_at(const char *path, struct scratch *scratch, struct error *err)
{
	*scratch = (struct scratch){ path, -1 };
	if (!scratch->path || !dirs_state("scratch", err))
		return -1;
	/* Retry, because another cordon's sweep can remove the directory before it is locked. */
	for (int attempt = 0; attempt < CREATE_ATTEMPTS; attempt++) {
		if (mkdir(scratch->path, 0700) < 0 && errno != EEXIST)
			break;
		scratch->lock = lock_directory(scratch->path);
		if (scratch->lock >= 0)
			return 0;
		usleep(20000);
	}
	error_sys(err, "mkdir", scratch->path);
	return dirs_unwritable(err);
}

void scratch_remove(struct scratch *scratch)
{
	struct error ignored; /* The next sweep tries again. */

	if (scratch->path && scratch->lock >= 0) {
		file_remove_tree(scratch->path, &ignored);
		fd_close(&scratch->lock);
	}
}

static void list_into(struct strv *paths, const char *directory)
{
	const struct strv names = file_list(directory);

	strv_foreach(name, &names)
		if (strcmp(name, SCRATCH_SPARE) != 0)
			strv_push(paths, path_join(directory, name));
}

struct strv scratch_list(void)
{
	const char *shared = shared_directory(false);
	struct strv paths = { 0 };

	list_into(&paths, path_join(dirs()->state, "scratch"));
	if (shared)
		list_into(&paths, shared);
	return paths;
}

void scratch_sweep(void)
{
	const struct strv paths = scratch_list();

	strv_foreach(path, &paths)
		scratch_remove(&(struct scratch){ path, lock_directory(path) });
}
