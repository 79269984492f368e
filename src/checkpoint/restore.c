/*
 * Takes the steps of an undo. Runs in the `cordon` process, on a tree that a run could write and
 * that another may be writing now. Every call is relative to a cursor's descriptor, and a file is
 * always replaced by a rename, so that nothing is written through a symbolic or a hard link.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/file.h"
#include "checkpoint/contents.h"
#include "checkpoint/cursor.h"
#include "checkpoint/undo.h"

struct restorer {
	const struct undo *undo;
	struct cursor cursor;
	const char *draft; /* The name of a file until it is complete. */
};

/*
 * Fails if the file is no longer as `expected`, which is NULL for no file: the user may have worked
 * on while the question was on the screen. The ctime is ignored, as removing a hard link moves it.
 */
static int check_unchanged(int parent, const char *name, const struct entry *expected,
			   struct error *err)
{
	struct entry found = { 0 };

	if (entry_stat(parent, name, &found) < 0)
		return errno == ENOENT && !expected ? 0 : error_sys(err, "stat", NULL);
	if (expected)
		found.changed = expected->changed;
	if (expected &&
	    (entry_is_directory(expected)
		     ? S_ISDIR(found.mode) && found.inode == expected->inode
		     : found.mode == expected->mode && compare_stamps(&found, expected)))
		return 0;
	return error_set(err, "changed again since");
}

static bool needs_removal(const struct undo_step *step)
{
	return step->now &&
	       (!step->wanted || entry_is_directory(step->now) != entry_is_directory(step->wanted));
}

static int remove_entry(int parent, const char *name, const struct entry *now, struct error *err)
{
	if (check_unchanged(parent, name, now, err) < 0)
		return -1;
	return unlinkat(parent, name, entry_is_directory(now) ? AT_REMOVEDIR : 0) < 0
		       ? error_sys(err, "remove", NULL)
		       : 0;
}

/* Gives an open file its owner, as far as the user may, and then its mode. */
static int set_attributes(int fd, const struct entry *wanted)
{
	const bool owned = fchown(fd, wanted->uid, wanted->gid) == 0;

	return fchmod(fd, (mode_t)(wanted->mode & (owned ? ALLPERMS : ACCESSPERMS)));
}

static int draft_file(const struct restorer *restorer, int parent, const struct entry *wanted,
		      struct error *err)
{
	const struct checkpoint *checkpoint = restorer->undo->checkpoint;
	const struct timespec times[] = { { 0, UTIME_OMIT }, wanted->modified };
	struct buf bytes;

	if (contents_read(&checkpoint->store, &checkpoint->before, wanted, &bytes, err) < 0)
		return -1;
	auto_close int fd =
		openat(parent, restorer->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 || fd_write_all(fd, bytes.data, bytes.length) < 0 ||
	    set_attributes(fd, wanted) < 0)
		return error_sys(err, "write", NULL);
	/* After a partial undo, an old time would make a build take its newer outputs as current.
	 */
	if (restorer->undo->whole)
		(void)futimens(fd, times);
	return 0;
}

static int draft_link(int parent, const char *draft, const struct entry *wanted, struct error *err)
{
	if (symlinkat(wanted->target, parent, draft) < 0)
		return error_sys(err, "symlink", NULL);
	struct stat status;

	/* A live run could have put a hard link there by now, whose owner must not change. */
	if (fstatat(parent, draft, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode) &&
	    fchownat(parent, draft, wanted->uid, wanted->gid, AT_SYMLINK_NOFOLLOW) < 0 &&
	    !geteuid())
		return error_sys(err, "chown", NULL);
	return 0;
}

static int draft_fifo(int parent, const char *draft, const struct entry *wanted, struct error *err)
{
	auto_close int fd =
		mkfifoat(parent, draft, 0600) < 0
			? -1
			: openat(parent, draft, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return error_sys(err, "mkfifo", NULL);
	if (!S_ISFIFO(status.st_mode))
		return error_set(err, "changed again since");
	return set_attributes(fd, wanted) < 0 ? error_sys(err, "chmod", NULL) : 0;
}

static int make_directory(int parent, const char *name, const struct entry *now,
			  const struct entry *wanted, struct error *err)
{
	const mode_t mode = wanted->mode & ALLPERMS;

	if (check_unchanged(parent, name, now, err) < 0)
		return -1;
	if (now)
		return fchmodat(parent, name, mode, AT_SYMLINK_NOFOLLOW) < 0
			       ? error_sys(err, "chmod", NULL)
			       : 0;
	auto_close int fd =
		mkdirat(parent, name, 0700) < 0
			? -1
			: openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return fd < 0 || set_attributes(fd, wanted) < 0 ? error_sys(err, "mkdir", NULL) : 0;
}

static int make_entry(const struct restorer *restorer, int parent, const char *name,
		      const struct undo_step *step, struct error *err)
{
	const struct entry *wanted = step->wanted, *now = needs_removal(step) ? NULL : step->now;
	const char *draft = restorer->draft;

	if (S_ISDIR(wanted->mode))
		return make_directory(parent, name, now, wanted, err);
	unlinkat(parent, draft, 0);
	const int drafted = S_ISREG(wanted->mode)   ? draft_file(restorer, parent, wanted, err)
			    : S_ISLNK(wanted->mode) ? draft_link(parent, draft, wanted, err)
						    : draft_fifo(parent, draft, wanted, err);

	if (drafted == 0 && check_unchanged(parent, name, now, err) == 0) {
		if (renameat(parent, draft, parent, name) == 0)
			return 0;
		error_sys(err, "rename", NULL);
	}
	unlinkat(parent, draft, 0);
	return -1;
}

static void take_step(struct restorer *restorer, struct undo_step *step, bool removing)
{
	if (step->obstacle || (removing ? !needs_removal(step) : !step->wanted))
		return;
	const int parent = cursor_parent(&restorer->cursor, step->path);
	const char *name = strrchr(step->path, '/') + 1;
	const void *mark = mem_mark();
	struct error err;
	const int result = parent < 0 ? error_sys(&err, "open", "its directory")
			   : removing ? remove_entry(parent, name, step->now, &err)
				      : make_entry(restorer, parent, name, step, &err);

	mem_release(mark);
	if (result < 0)
		step->obstacle = mem_dup(err.text);
}

/*
 * The run could not know a new id, and so has not taken that name. An undo that finishes a killed
 * one takes the name from its mark, and so removes the draft that it left.
 */
static const char *draft_name(const char *mark, const char *id)
{
	const char *earlier = file_text(mark);

	return earlier && *earlier ? earlier : mem_printf(".cordon-undo-%s", id);
}

int undo_apply(struct undo *undo, struct error *err)
{
	const struct checkpoint *checkpoint = undo->checkpoint;
	const struct store *store = &checkpoint->store;
	const char *mark = store_path(store, checkpoint->id, UNDO_MARK);
	const bool resumed = path_exists(mark);
	struct checkpoint own = { .id = clock_new_id('u'), .before = undo->now, .stored = true };
	struct restorer restorer = { .undo = undo,
				     .cursor = { .roots = &undo->now.scope.roots, .writes = true },
				     .draft = draft_name(mark, own.id) };
	struct error ignored;

	/* Saving a killed run's second listing lets a repeat of this undo find the same changes. */
	if ((checkpoint->open_ended &&
	     store_save(store, checkpoint->id, STORE_AFTER, &checkpoint->after, err) < 0) ||
	    store_save(store, own.id, STORE_BEFORE, &own.before, err) < 0 ||
	    file_replace(mark, restorer.draft, strlen(restorer.draft), 0600, err) < 0)
		return -1;
	undo->id = own.id;
	for (size_t i = undo->count; i-- > 0;)
		take_step(&restorer, &undo->at[i], true);
	list_foreach(step, undo)
		take_step(&restorer, step, false);
	cursor_close(&restorer.cursor);
	/* An undo of some paths may not have finished what an interrupted one began. */
	if (undo->whole || !resumed)
		unlink(mark);
	/* Without its second listing, the undo's checkpoint still works as a killed run's does. */
	checkpoint_end(&own, &ignored);
	return 0;
}
