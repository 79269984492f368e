/* Adds up the blocks of a tree, one directory descriptor at a time. Runs in `cordon`. */
#include "base/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/walk.h"

enum { DEPTH_LIMIT = 256, BLOCK_BYTES = 512, LARGEST_SHOWN = 3, SEAT_DEPTH = 3 };

static void add_entry(int parent, const char *name, int depth, size_t *left,
		      struct disk_usage *usage)
{
	struct stat status;

	if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
		usage->partial |= errno != ENOENT;
		return;
	}
	/* Each name of a file with hard links gets its share, so the file is counted once. */
	usage->bytes += (uint64_t)status.st_blocks * BLOCK_BYTES /
			(S_ISDIR(status.st_mode) || !status.st_nlink ? 1 : status.st_nlink);
	if (!S_ISDIR(status.st_mode))
		return;
	auto_close int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *directory = fd >= 0 && depth < DEPTH_LIMIT ? fdopendir(fd) : NULL;

	if (!directory) {
		usage->partial = true;
		return;
	}
	const int listed = fd_take(&fd);

	for (const struct dirent *entry; *left && (entry = walk_next(directory));) {
		--*left;
		add_entry(listed, entry->d_name, depth + 1, left, usage);
	}
	closedir(directory);
}

struct disk_usage disk_usage(const char *path)
{
	struct disk_usage usage = { 0 };
	size_t left = DISK_ENTRY_LIMIT;

	add_entry(AT_FDCWD, path, 0, &left, &usage);
	usage.partial |= !left;
	return usage;
}

const char *disk_size_text(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	double size = (double)bytes;
	size_t unit = 0;

	for (; size >= 1024 && unit + 1 < COUNT(units); unit++)
		size /= 1024;
	return mem_printf("%.*f %s", unit && size < 10 ? 1 : 0, size, units[unit]);
}

struct part {
	const char *path;
	uint64_t bytes;
};

struct parts {
	struct part *at;
	size_t count;
};

/* Measures each entry that lies `depth` levels beneath `path`. */
static void add_parts(struct parts *parts, const char *path, int depth)
{
	const struct strv names = depth ? file_list(path) : (struct strv){ 0 };

	if (!depth)
		list_push(parts, (struct part){ path, disk_usage(path).bytes });
	strv_foreach(name, &names)
		add_parts(parts, path_join(path, name), depth - 1);
}

static int larger_first(const void *a, const void *b)
{
	const struct part *one = a, *other = b;

	return (one->bytes < other->bytes) - (one->bytes > other->bytes);
}

const char *disk_largest_in_state(const char *state)
{
	const struct strv names = file_list(state);
	struct parts parts = { 0 };
	struct strv shown = { 0 };

	strv_foreach(name, &names)
		add_parts(&parts, path_join(state, name), strcmp(name, "seats") ? 0 : SEAT_DEPTH);
	if (parts.count)
		qsort(parts.at, parts.count, sizeof(*parts.at), larger_first);
	for (size_t i = 0; i < parts.count && i < LARGEST_SHOWN && parts.at[i].bytes; i++)
		strv_push(&shown, mem_printf("%s (%s)", parts.at[i].path,
					     disk_size_text(parts.at[i].bytes)));
	return strv_join(&shown, ", ");
}
