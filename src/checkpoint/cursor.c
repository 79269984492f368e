/* Keeps a stack of open directories, from a root's parent downwards. Runs in `cordon`. */
#include "checkpoint/cursor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/path.h"
#include "base/platform.h"

enum { OPEN_DIRECTORY = O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC, NAME_SIZE = 1024 };

/* A run may have replaced a directory above the root with a link, so none is followed there. */
static int open_above(const char *root)
{
	const struct strv names = strv_split(path_parent(root), '/');
	int fd = open("/", PLATFORM_OPEN_SEARCH | OPEN_DIRECTORY);

	for (size_t i = 0; fd >= 0 && i < names.count; i++) {
		auto_close int parent = fd;

		fd = openat(parent, names.at[i], PLATFORM_OPEN_SEARCH | OPEN_DIRECTORY);
	}
	return fd;
}

static void leave(struct cursor *cursor)
{
	struct cursor_level *level = &cursor->levels[--cursor->depth];

	if (level->mode >= 0)
		(void)fchmod(level->fd, (mode_t)level->mode);
	fd_close(&level->fd);
}

static int fail(int errnum)
{
	errno = errnum;
	return -1;
}

/* Enters the directory that the first `length` bytes of `path` name, a child of the present one. */
static int descend(struct cursor *cursor, const char *path, size_t length)
{
	const struct cursor_level *parent = &cursor->levels[cursor->depth - 1];
	const uint32_t needed = cursor->writes ? S_IRWXU : S_IRUSR | S_IXUSR;
	const size_t size = length - parent->length - 1;
	const bool root = cursor->depth == 1;
	char name[NAME_SIZE] = "";
	struct entry seen, opened;

	if (cursor->depth == COUNT(cursor->levels) || size >= sizeof(name))
		return fail(ENAMETOOLONG);
	memcpy(name, path + parent->length + 1, size);
	if (entry_stat(parent->fd, name, &seen) < 0)
		return -1;
	if (!S_ISDIR(seen.mode) || (seen.gap && !root))
		return fail(seen.gap ? EXDEV : ENOTDIR);
	const mode_t mode = seen.mode & ALLPERMS;
	const bool widened =
		(mode & needed) != needed && geteuid() && seen.uid == geteuid() &&
		fchmodat(parent->fd, name, (mode_t)(mode | needed), AT_SYMLINK_NOFOLLOW) == 0;
	auto_close int fd = openat(parent->fd, name, O_RDONLY | OPEN_DIRECTORY);

	if (fd < 0 && widened) {
		const int errnum = errno;

		(void)!fchmodat(parent->fd, name, mode, AT_SYMLINK_NOFOLLOW);
		return fail(errnum);
	}
	if (fd < 0 || entry_stat(fd, "", &opened) < 0)
		return -1;
	if (opened.inode != seen.inode || (opened.gap && !root))
		return fail(ESTALE);
	cursor->levels[cursor->depth++] =
		(struct cursor_level){ fd_take(&fd), path, length, widened ? (int)mode : -1 };
	return 0;
}

static bool leads_to(const struct cursor_level *level, const char *path, size_t length)
{
	return level->length <= length && memcmp(level->path, path, level->length) == 0 &&
	       (level->length == length || path[level->length] == '/');
}

static int start(struct cursor *cursor, const char *path)
{
	cursor_close(cursor);
	strv_foreach(root, cursor->roots) {
		if (!path_within(path, root))
			continue;
		const int fd = open_above(root);

		if (fd < 0)
			return -1;
		cursor->levels[cursor->depth++] =
			(struct cursor_level){ fd, root, (size_t)(strrchr(root, '/') - root), -1 };
		return 0;
	}
	return fail(EXDEV);
}

static int move(struct cursor *cursor, const char *path, size_t length)
{
	while (cursor->depth > 1 && !leads_to(&cursor->levels[cursor->depth - 1], path, length))
		leave(cursor);
	if (cursor->depth <= 1 && start(cursor, path) < 0)
		return -1;
	for (;;) {
		const struct cursor_level *level = &cursor->levels[cursor->depth - 1];
		const size_t next = level->length + 1;

		if (level->length >= length)
			return level->fd;
		if (descend(cursor, path, next + strcspn(path + next, "/")) < 0)
			return -1;
	}
}

int cursor_enter(struct cursor *cursor, const char *path)
{
	return move(cursor, path, strlen(path));
}

int cursor_parent(struct cursor *cursor, const char *path)
{
	return move(cursor, path, (size_t)(strrchr(path, '/') - path));
}

void cursor_close(struct cursor *cursor)
{
	while (cursor->depth)
		leave(cursor);
}
