/* Reads, replaces and removes files, for any process. */
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/platform.h"

enum {
	OPEN_READ = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
	OPEN_DIRECTORY = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
	OPEN_SEARCH = PLATFORM_OPEN_SEARCH | O_DIRECTORY | O_CLOEXEC,
	DEPTH_LIMIT = 512,
	TEXT_LIMIT = 65536,
	SCRIPT_LIMIT = 8192,
};

/* Reads the open file `fd`. A negative `fd` reports the errno of the open() that failed. */
static int read_open(int fd, const char *path, size_t limit, struct buf *out, struct error *err)
{
	struct stat status;
	char chunk[8192];

	if (fd < 0 || fstat(fd, &status) < 0)
		return error_sys(err, "open", path);
	if (!S_ISREG(status.st_mode))
		return error_set(err, "%s is not a regular file", path);
	for (size_t total = 0;;) {
		const ssize_t count = fd_read_all(fd, chunk, sizeof(chunk));

		if (count < 0)
			return error_sys(err, "read", path);
		total += (size_t)count;
		if (total > limit)
			return error_set(err, "%s is larger than the limit of %zu bytes", path,
					 limit);
		buf_add(out, chunk, (size_t)count);
		if ((size_t)count < sizeof(chunk))
			return 0;
	}
}

int file_read(const char *path, size_t limit, struct buf *out, struct error *err)
{
	auto_close int fd = open(path, OPEN_READ);

	return read_open(fd, path, limit, out, err);
}

const char *file_text(const char *path)
{
	struct buf text = { 0 };
	struct error ignored;

	if (file_read(path, TEXT_LIMIT, &text, &ignored) < 0)
		return NULL;
	while (text.length && strchr("\r\n", text.data[text.length - 1]))
		text.data[--text.length] = '\0';
	return buf_text(&text);
}

const char *file_script(const char *path)
{
	auto_close int fd = open(path, OPEN_READ);
	char start[2];

	if (fd < 0 || fd_read_all(fd, start, sizeof(start)) != sizeof(start) ||
	    memcmp(start, "#!", sizeof(start)) != 0)
		return NULL;
	char *text = mem_alloc(SCRIPT_LIMIT + 1);

	return fd_read_all(fd, text, SCRIPT_LIMIT) < 0 ? NULL : text;
}

const char *file_interpreter(const char *path)
{
	const char *script = file_script(path);
	const char *start = script ? script + strspn(script, " \t") : "";

	return *start == '/' ? mem_ndup(start, strcspn(start, " \t\r\n")) : NULL;
}

int file_put(const char *path, const char *text, struct error *err)
{
	auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return error_sys(err, "open", path);
	return fd_write_all(fd, text, strlen(text)) < 0 ? error_sys(err, "write", path) : 0;
}

/*
 * Writes a temporary file and renames it over `name`. O_EXCL never follows a symbolic link, and
 * renameat() replaces a link at `name` without writing through it.
 */
int file_replace_at(int directory, const char *name, const void *bytes, size_t length, mode_t mode)
{
	const char *draft = mem_printf("%s.%s.tmp", name, clock_new_id('t'));
	auto_close int fd = openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0)
		return -1;
	if (fd_write_all(fd, bytes, length) == 0 &&
	    renameat(directory, draft, directory, name) == 0)
		return 0;
	const int errnum = errno;

	unlinkat(directory, draft, 0);
	errno = errnum;
	return -1;
}

int file_replace(const char *path, const void *bytes, size_t length, mode_t mode, struct error *err)
{
	if (file_replace_at(AT_FDCWD, path, bytes, length, mode) < 0)
		return error_sys(err, "write", path);
	return 0;
}

int file_make_directories(const char *path, struct error *err)
{
	if (path_is_directory(path))
		return 0;
	if (errno == ENOENT && file_make_directories(path_parent(path), err) < 0)
		return -1;
	if (mkdir(path, 0700) < 0 && !(errno == EEXIST && path_is_directory(path)))
		return error_sys(err, "mkdir", path);
	return 0;
}

/* Lists the open directory `fd`, and closes it. */
static struct strv list_open(int fd, bool only_links)
{
	struct strv names = { 0 };
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);

	if (!directory) {
		fd_close(&fd);
		return names;
	}
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
		    (!only_links || entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN))
			strv_push(&names, mem_dup(entry->d_name));
	closedir(directory);
	strv_sort(&names);
	return names;
}

struct strv file_list(const char *directory)
{
	return list_open(open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC), false);
}

struct strv file_list_links(const char *directory)
{
	return list_open(open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC), true);
}

int file_list_checked(const char *directory, struct strv *names, struct error *err)
{
	const int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 && !errno_means_absent(errno))
		return error_sys(err, "open", directory);
	*names = list_open(fd, false);
	return 0;
}

/* The top of a tree that is being removed. */
struct removal {
	int top;
	bool gained; /* A directory has been moved there since it was last listed. */
};

static int remove_at(int parent, const char *name, int depth, struct removal *removal);

/* A child's failure is ignored here, because it makes the removal of `directory` fail. */
static void remove_children(int directory, int depth, struct removal *removal)
{
	const void *mark = mem_mark();
	const struct strv names = list_open(openat(directory, ".", OPEN_DIRECTORY), false);

	strv_foreach(child, &names)
		(void)remove_at(directory, child, depth + 1, removal);
	mem_release(mark);
}

/*
 * Removes `name` recursively. Every call is relative to `parent` and follows no symbolic link, so a
 * link planted in the tree cannot lead the removal outside it. Each level holds a descriptor, so a
 * directory that lies too deep is moved to the top, and removed from there.
 */
static int remove_at(int parent, const char *name, int depth, struct removal *removal)
{
	if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW) < 0 && errno == ENOENT)
		return 0;
	if (depth == DEPTH_LIMIT) {
		removal->gained |= renameat(parent, name, removal->top, clock_new_id('d')) == 0;
		return 0;
	}
	auto_close int directory = openat(parent, name, OPEN_DIRECTORY);

	if (directory < 0)
		return errno == ENOENT ? 0 : -1;
	if (!depth)
		removal->top = directory;
	remove_children(directory, depth, removal);
	while (!depth && removal->gained) {
		removal->gained = false;
		remove_children(directory, depth, removal);
	}
	return unlinkat(parent, name, AT_REMOVEDIR) < 0 && errno != ENOENT ? -1 : 0;
}

int file_remove_tree(const char *path, struct error *err)
{
	struct removal removal = { .top = -1 };

	return remove_at(AT_FDCWD, path, 0, &removal) < 0 ? error_sys(err, "remove", path) : 0;
}

int file_lock(const char *path, int timeout_ms, struct error *err)
{
	auto_close int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_sys(err, "open", path);
	if (lock_wait(fd, LOCK_EX, timeout_ms) < 0)
		return error_sys(err, "lock", path);
	return fd_take(&fd);
}

const char *file_stamp(const struct stat *status)
{
	return mem_printf("%llx:%llx:%o:%llx.%lx:%llx.%lx", (unsigned long long)status->st_ino,
			  (unsigned long long)status->st_size, (unsigned int)status->st_mode,
			  (unsigned long long)status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
			  (unsigned long long)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
}

/*
 * Opens the parent directory of `name`, one component at a time with O_NOFOLLOW, and rejects "..".
 * With `make`, a component that is missing or is not a directory is replaced by a new directory.
 */
static int open_parent(const char *directory, const char *name, bool make)
{
	const struct strv parts = strv_split(name, '/');
	int fd = open(directory, OPEN_SEARCH);

	for (size_t i = 0; fd >= 0 && i + 1 < parts.count; i++) {
		auto_close int parent = fd;

		errno = EINVAL;
		if (strcmp(parts.at[i], "..") == 0)
			return -1;
		fd = openat(parent, parts.at[i], OPEN_SEARCH | O_NOFOLLOW);
		if (fd >= 0 || !make)
			continue;
		unlinkat(parent, parts.at[i], 0);
		mkdirat(parent, parts.at[i], 0700);
		fd = openat(parent, parts.at[i], OPEN_SEARCH | O_NOFOLLOW);
	}
	return fd;
}

int file_read_beneath(const char *directory, const char *name, size_t limit, struct buf *out,
		      struct error *err)
{
	auto_close int parent = open_parent(directory, name, false);
	auto_close int fd =
		parent < 0 ? -1 : openat(parent, path_name(name), OPEN_READ | O_NOFOLLOW);

	return read_open(fd, path_join(directory, name), limit, out, err);
}

int file_replace_beneath(const char *directory, const char *name, const void *bytes, size_t length,
			 struct error *err)
{
	auto_close int parent = open_parent(directory, name, true);

	if (parent < 0 || file_replace_at(parent, path_name(name), bytes, length, 0600) < 0)
		return error_sys(err, "write", path_join(directory, name));
	return 0;
}

int file_make_beneath(const char *directory, const char *name, struct error *err)
{
	auto_close int made = open_parent(directory, path_join(name, "."), true);

	return made < 0 ? error_sys(err, "mkdir", path_join(directory, name)) : 0;
}
