/*
 * Reads and writes a directory of hooks, by descriptor and following no link. Its image has, for
 * each file or link, the relative path, a NUL, the value's length in decimal, a NUL and the value.
 * Runs in the `cordon` process.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "base/walk.h"
#include "sandbox/git/entries.h"

enum {
	OPEN_DIRECTORY = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
	ENTRY_LIMIT = 1000,
	DEPTH_LIMIT = 8,
	SIZE_LIMIT = 16 << 20,
};

struct walk {
	bool stamps; /* Take each file's status in place of its contents. */
	size_t entries;
	off_t size;
	struct buf image;
	struct error *err;
};

static void add_entry(struct buf *image, const char *path, const struct buf *value)
{
	buf_add(image, path, strlen(path) + 1);
	buf_printf(image, "%zu", value->length);
	buf_add(image, "", 1);
	buf_add(image, buf_text(value), value->length);
}

static int read_value(int parent, const char *name, const struct stat *status, struct buf *value)
{
	const bool link = S_ISLNK(status->st_mode);
	const size_t size = link ? PATH_MAX : (size_t)status->st_size;
	char *bytes = mem_alloc(size + 1);
	auto_close int fd =
		link ? -1 : openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	const ssize_t length = link	? readlinkat(parent, name, bytes, size)
			       : fd < 0 ? -1
					: fd_read_all(fd, bytes, size);

	if (length < 0)
		return -1;
	buf_printf(value, "%c",
		   link			       ? GIT_HOOK_LINK
		   : status->st_mode & S_IXUSR ? GIT_HOOK_EXECUTABLE
					       : GIT_HOOK_PLAIN);
	buf_add(value, bytes, (size_t)length);
	return 0;
}

static int walk_directory(struct walk *walk, int parent, const char *name, const char *prefix,
			  int depth);

static int walk_entry(struct walk *walk, int parent, const char *name, const char *path, int depth)
{
	struct buf value = { 0 };
	struct stat status;

	if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return error_sys(walk->err, "stat", path);
	if (++walk->entries > ENTRY_LIMIT || depth > DEPTH_LIMIT ||
	    status.st_size > SIZE_LIMIT - walk->size)
		return error_set(walk->err,
				 "the hooks exceed the limit of %d files, %d levels or %d bytes",
				 ENTRY_LIMIT, DEPTH_LIMIT, SIZE_LIMIT);
	walk->size += status.st_size;
	if (S_ISDIR(status.st_mode))
		return walk_directory(walk, parent, name, mem_printf("%s/", path), depth + 1);
	if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
		return error_set(walk->err, "%s is neither a file nor a link", path);
	if (walk->stamps) {
		const int64_t stamp[] = { (int64_t)status.st_ino, status.st_size,
					  status.st_ctim.tv_sec, status.st_ctim.tv_nsec };

		buf_puts(&walk->image, path);
		buf_add(&walk->image, stamp, sizeof(stamp));
		return 0;
	}
	if (read_value(parent, name, &status, &value) < 0)
		return error_sys(walk->err, "read", path);
	add_entry(&walk->image, path, &value);
	return 0;
}

static int walk_directory(struct walk *walk, int parent, const char *name, const char *prefix,
			  int depth)
{
	auto_close int fd = openat(parent, name, OPEN_DIRECTORY);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	struct strv names = { 0 };
	int result = 0;

	if (!directory)
		return error_sys(walk->err, "open", name);
	const int listed = fd_take(&fd);

	for (const struct dirent *entry;
	     names.count <= ENTRY_LIMIT && (entry = walk_next(directory));)
		strv_push(&names, mem_dup(entry->d_name));
	strv_sort(&names);
	strv_foreach(each, &names)
		if (result == 0)
			result = walk_entry(walk, listed, each,
					    *prefix ? mem_printf("%s%s", prefix, each) : each,
					    depth);
	closedir(directory);
	return result;
}

static const char *stamp_hooks(int parent, const char *name)
{
	struct walk walk = { .stamps = true, .err = &(struct error){ 0 } };

	return walk_directory(&walk, parent, name, "", 0) < 0
		       ? NULL
		       : digest_bytes(buf_text(&walk.image), walk.image.length);
}

static int read_hooks(int parent, const char *name, struct buf *image, struct error *err)
{
	struct walk walk = { .err = err };
	const int result = walk_directory(&walk, parent, name, "", 0);

	*image = walk.image;
	return result;
}

static int parse_hooks(const struct git_tool *tool, const struct buf *image,
		       struct git_entries *entries, struct error *err)
{
	const char *at = buf_text(image), *end = at + image->length;

	(void)tool;
	*entries = (struct git_entries){ 0 };
	while (at < end) {
		const char *number = at + strlen(at) + 1;
		const char *value = number < end ? number + strlen(number) + 1 : end;
		const size_t length = value < end ? strtoul(number, NULL, 10) : 0;

		if (!length || length > (size_t)(end - value))
			return error_set(err, "cordon's record of the hooks is damaged");
		buf_add(&git_entries_at(entries, at)->value, value, length);
		at = value + length;
	}
	return 0;
}

static int apply_hooks(const struct git_tool *tool, struct buf *image,
		       const struct git_entries *changes, struct error *err)
{
	struct git_entries entries;

	if (parse_hooks(tool, image, &entries, err) < 0)
		return -1;
	list_foreach(change, changes)
		git_entries_at(&entries, change->name)->value = change->value;
	*image = (struct buf){ 0 };
	list_foreach(entry, &entries)
		if (entry->value.length)
			add_entry(image, entry->name, &entry->value);
	return 0;
}

/* What root writes must belong to the repository's owner. */
static int give_to_owner(int directory, const char *name)
{
	struct stat owner;

	if (geteuid() != 0)
		return 0;
	return fstat(directory, &owner) < 0
		       ? -1
		       : fchownat(directory, name, owner.st_uid, owner.st_gid, AT_SYMLINK_NOFOLLOW);
}

static int open_made(int parent, const char *name)
{
	if (mkdirat(parent, name, 0755) == 0 && give_to_owner(parent, name) < 0)
		return -1;
	return openat(parent, name, OPEN_DIRECTORY);
}

/* Writes or removes one entry, and removes each directory that this leaves empty. */
static int write_entry(int directory, const char *path, const struct buf *value)
{
	const char *slash = strchr(path, '/');

	if (slash) {
		const char *name = mem_ndup(path, (size_t)(slash - path));
		auto_close int below = open_made(directory, name);
		const int result = below < 0 ? -1 : write_entry(below, slash + 1, value);

		if (result == 0)
			unlinkat(directory, name, AT_REMOVEDIR);
		return result;
	}
	if (!value->length)
		return unlinkat(directory, path, 0);
	unlinkat(directory, path, AT_REMOVEDIR);
	if (*value->data == GIT_HOOK_LINK)
		unlinkat(directory, path, 0);
	const int result =
		*value->data == GIT_HOOK_LINK
			? symlinkat(value->data + 1, directory, path)
			: file_replace_at(directory, path, value->data + 1, value->length - 1,
					  *value->data == GIT_HOOK_EXECUTABLE ? 0755 : 0644);

	return result < 0 ? -1 : give_to_owner(directory, path);
}

static int write_hooks(int parent, const char *name, const struct buf *image, struct error *err)
{
	auto_close int directory = open_made(parent, name);
	struct git_entries present, wanted;
	struct buf now;

	if (directory < 0)
		return error_sys(err, "open", name);
	if (read_hooks(directory, ".", &now, err) < 0 ||
	    parse_hooks(NULL, &now, &present, err) < 0 ||
	    parse_hooks(NULL, image, &wanted, err) < 0)
		return -1;
	const struct git_entries changes = git_entries_compare(&present, &wanted);

	list_foreach(change, &changes)
		if (write_entry(directory, change->name, &change->value) < 0)
			return error_sys(err, "write", path_join(name, change->name));
	return 0;
}

const struct git_format git_hooks_format = { stamp_hooks, read_hooks, write_hooks, parse_hooks,
					     apply_hooks };
