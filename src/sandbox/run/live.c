/* Creates a live run's directory, and reads those of other runs. Runs in the supervisor. */
#include "sandbox/run/live.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/text.h"

#define WORKSPACE_FILE "workspace"
#define VAR_TMP "tmp"

enum { LOCK_WAIT_MS = 5000 };

int live_plan(struct live *live, const struct boundary *boundary, struct plan *plan,
	      struct error *err)
{
	const char *path = scratch_path_in_var_tmp(mem_printf(LIVE_PREFIX "%s", plan->id), err);

	*live = (struct live){ { path, -1 }, .workspace = -1, .roster.fd = -1 };
	if (!path)
		return -1;
	/* A container engine would make mount points there that the user could not remove. */
	if (boundary_has_rootfs(boundary) && boundary->confinement != CONFINEMENT_CONTAINER)
		plan->var_tmp = path_join(path, VAR_TMP);
	return 0;
}

/*
 * Only a run's supervisor locks this file exclusively, and the kernel unlocks it however that
 * process ends. The directory's own lock would not do, because a sweep takes that one too.
 */
static bool is_held(const char *file)
{
	auto_close int fd = open(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	return fd >= 0 && lock_is_held(fd);
}

const char *live_directory(const char *id)
{
	const struct strv directories = scratch_list();

	strv_foreach(directory, &directories)
		if (text_equal(text_after(path_name(directory), LIVE_PREFIX), id))
			return directory;
	return NULL;
}

void live_note_others(struct plan *plan)
{
	const struct strv directories = scratch_list();
	const char *first = NULL;
	size_t count = 0;

	strv_foreach(directory, &directories) {
		const char *id = text_after(path_name(directory), LIVE_PREFIX);
		const char *file = path_join(directory, WORKSPACE_FILE);
		const char *other = id ? file_text(file) : NULL;

		if (!other || *other != '/' ||
		    !(path_within(other, plan->workdir) || path_within(plan->workdir, other)) ||
		    !is_held(file))
			continue;
		if (!count++)
			first = mem_printf("%s in %s", id,
					   text_equal(other, plan->workdir) ? "this directory"
									    : other);
	}
	if (count)
		strv_push(&plan->notes,
			  mem_printf("another run is working here (%s%s), and lock files that hold "
				     "a process id do not work between runs",
				     first,
				     count > 1 ? mem_printf(", and %zu more", count - 1) : ""));
}

/*
 * The file may hold an earlier run's workspace. A NUL ends the new text, because truncating would
 * free a disk block. Readers hold the lock only for a moment.
 */
static int announce(struct live *live, const char *workdir, struct error *err)
{
	const char *file = path_join(live->directory.path, WORKSPACE_FILE);
	auto_close int fd = open(file, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0 || fd_write_all(fd, workdir, strlen(workdir) + 1) < 0)
		error_sys(err, "write", file);
	else
		live->workspace = file_lock(file, LOCK_WAIT_MS, err);
	return live->workspace < 0 ? dirs_unwritable(err) : 0;
}

/* Anyone may write to the run's /var/tmp, but only its owner can enter the directory above it. */
static int make_var_tmp(struct live *live, const char *path, struct error *err)
{
	struct stat status;

	if ((mkdir(path, 0700) < 0 && errno != EEXIST) || chmod(path, S_ISVTX | ACCESSPERMS) < 0 ||
	    lstat(path, &status) < 0) {
		error_sys(err, "mkdir", path);
		return dirs_unwritable(err);
	}
	live->stamp = file_stamp(&status);
	return 0;
}

static const char *spare_path(const struct live *live)
{
	return path_join(path_parent(live->directory.path), SCRATCH_SPARE);
}

int live_begin(struct live *live, const struct plan *plan, bool announced, struct error *err)
{
	if (!announced && !plan->var_tmp)
		return 0;
	(void)rename(spare_path(live), live->directory.path);
	if (scratch_create_at(live->directory.path, &live->directory, err) < 0 ||
	    (plan->var_tmp && make_var_tmp(live, plan->var_tmp, err) < 0))
		return -1;
	return announced ? announce(live, plan->workdir, err) : 0;
}

/* Whether the run has left no trace in its /var/tmp, not even a mode or an attribute. */
static bool is_untouched(const struct live *live)
{
	const char *path = path_join(live->directory.path, VAR_TMP);
	struct strv names = { 0 };
	struct error ignored;
	struct stat status;

	return !live->stamp ||
	       (lstat(path, &status) == 0 && text_equal(file_stamp(&status), live->stamp) &&
		file_list_checked(path, &names, &ignored) == 0 && !names.count);
}

/*
 * Freeing a disk block can take milliseconds. So one directory is kept for the next launch, with
 * its /var/tmp if that is untouched. rename() fails if there is one already.
 */
void live_end(struct live *live)
{
	/* If the launch failed on one of the directory's files, the next would fail too. */
	bool reusable = live->roster.fd >= 0;
	struct error ignored;

	roster_leave(&live->roster);
	fd_close(&live->workspace);
	if (reusable && !is_untouched(live))
		reusable =
			file_remove_tree(path_join(live->directory.path, VAR_TMP), &ignored) == 0;
	if (reusable && rename(live->directory.path, spare_path(live)) == 0)
		fd_close(&live->directory.lock);
	scratch_remove(&live->directory);
}
