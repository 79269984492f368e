/* Walks hostile trees by descriptor, and looks paths up in the result. Runs in `cordon`. */
#include "checkpoint/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/walk.h"
#include "checkpoint/cursor.h"

enum { SPARE_ENTRIES = 256, ENTRIES_PER_CLOCK_READ = 16 };

struct walk {
	struct listing listing;
	struct cursor cursor;
	int64_t deadline;
	size_t capacity, names, bytes;
	bool late;
};

const char *gap_reason(enum gap gap)
{
	static const char *const reasons[GAP_COUNT] = {
		[GAP_NONE] = "not stored",
		[GAP_HIDDEN] = "hidden from the run",
		[GAP_MOUNT] = "a mount point",
		[GAP_UNREADABLE] = "not readable",
		[GAP_TOO_DEEP] = "over the limit of 256 nested directories",
		[GAP_TOO_MANY] = "over the limit on the number of files",
		[GAP_TOO_LARGE] = "over the limit of 128 MiB for a file",
		[GAP_NO_ROOM] = "over the limit on total size",
		[GAP_NO_TIME] = "over the time limit",
	};

	return reasons[gap];
}

static int rank(char byte)
{
	return byte == '/' ? 1 : byte ? (unsigned char)byte + 1 : 0;
}

int listing_order(const char *a, const char *b)
{
	if (strcmp(a, b) == 0)
		return 0;
	for (; *a == *b; a++)
		b++;
	return rank(*a) - rank(*b);
}

static int by_order(const void *a, const void *b)
{
	return listing_order(*(const char *const *)a, *(const char *const *)b);
}

static const char *child_path(const char *directory, size_t length, const char *name)
{
	const size_t size = strlen(name) + 1;
	char *path = mem_alloc(length + 1 + size);

	memcpy(path, directory, length);
	path[length] = '/';
	memcpy(path + length + 1, name, size);
	return path;
}

/* Collects the sorted paths of a directory's entries. */
static enum gap read_names(struct walk *walk, const char *path, struct strv *paths)
{
	const int entered = cursor_enter(&walk->cursor, path);
	auto_close int fd = entered < 0 ? -1 : fcntl(entered, F_DUPFD_CLOEXEC, 0);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	const size_t length = strlen(path);
	enum gap gap = GAP_NONE;

	if (!directory)
		return errno == ENAMETOOLONG ? GAP_TOO_DEEP : GAP_UNREADABLE;
	fd_take(&fd);
	while (!gap) {
		const struct dirent *each = walk_next(directory);

		if (!each) {
			gap = errno ? GAP_UNREADABLE : GAP_NONE;
			break;
		}
		walk->bytes += length + strlen(each->d_name) + 1;
		if (++walk->names > LISTING_ENTRY_LIMIT || walk->bytes > LISTING_NAMES_LIMIT)
			gap = GAP_TOO_MANY;
		else
			strv_push(paths, child_path(path, length, each->d_name));
	}
	closedir(directory);
	strv_sort(paths);
	return gap;
}

int listing_examine(int directory, const char *name, struct entry *entry)
{
	if (entry_stat(directory, name, entry) < 0)
		return -1;
	if (!S_ISLNK(entry->mode))
		return 0;
	entry->target = path_read_link(directory, name);
	return entry->target ? 0 : -1;
}

static void append(struct walk *walk, const struct entry *entry)
{
	struct listing *listing = &walk->listing;

	if (listing->count == walk->capacity) {
		walk->capacity *= 2;
		listing->at = memcpy(mem_alloc(walk->capacity * sizeof(*entry)), listing->at,
				     listing->count * sizeof(*entry));
	}
	listing->at[listing->count++] = *entry;
}

/* Lists `path` and all beneath it. Returns the gap that this leaves in its parent's entries. */
static enum gap visit(struct walk *walk, const char *path, bool root)
{
	struct entry entry = { .path = path };
	struct strv children = { 0 };

	if (walk->bytes > LISTING_NAMES_LIMIT)
		return GAP_TOO_MANY;
	if (walk->listing.count % ENTRIES_PER_CLOCK_READ == 0)
		walk->late = clock_ms() > walk->deadline;
	if (walk->late)
		return GAP_NO_TIME;
	const int parent = cursor_parent(&walk->cursor, path);

	if (parent < 0 || listing_examine(parent, strrchr(path, '/') + 1, &entry) < 0)
		return errno == ENOENT ? GAP_NONE : GAP_UNREADABLE;
	if (entry.target)
		walk->bytes += strlen(entry.target);
	if (root)
		entry.gap = GAP_NONE;
	if (strv_has(&walk->listing.scope.hidden, path))
		entry = (struct entry){ .path = path, .gap = GAP_HIDDEN };
	const size_t index = walk->listing.count;

	append(walk, &entry);
	if (!S_ISDIR(entry.mode) || entry.gap)
		return GAP_NONE;
	enum gap gap = read_names(walk, path, &children);

	strv_foreach(child, &children) {
		const enum gap left = visit(walk, child, false);

		gap = gap ? gap : left;
	}
	walk->listing.at[index].gap = gap;
	return GAP_NONE;
}

struct listing listing_take(const struct scope *scope, size_t expected)
{
	const size_t capacity = expected + expected / 8 + SPARE_ENTRIES;
	struct walk walk = { .listing.scope = *scope,
			     .listing.at = mem_alloc(capacity * sizeof(struct entry)),
			     .capacity = capacity,
			     .cursor.roots = &scope->roots,
			     .deadline = clock_ms() + LISTING_TIME_LIMIT_MS };
	struct strv roots = { 0 };

	clock_gettime(PLATFORM_FILE_CLOCK, &walk.listing.taken);
	strv_extend(&roots, &scope->roots);
	if (roots.count)
		qsort((void *)roots.at, roots.count, sizeof(*roots.at), by_order);
	strv_foreach(root, &roots) {
		const struct entry unknown = { .path = root,
					       .mode = S_IFDIR,
					       .gap = visit(&walk, root, true) };

		if (unknown.gap)
			append(&walk, &unknown);
	}
	cursor_close(&walk.cursor);
	return walk.listing;
}

static int by_path(const void *path, const void *entry)
{
	return listing_order(path, ((const struct entry *)entry)->path);
}

const struct entry *listing_find(const struct listing *listing, const char *path)
{
	return listing->count
		       ? bsearch(path, listing->at, listing->count, sizeof(*listing->at), by_path)
		       : NULL;
}

bool listing_knows(const struct listing *listing, const char *path)
{
	const struct entry *entry = listing_find(listing, path);

	if (entry)
		return !entry_is_foreign(entry);
	if (!path_within_any(path, &listing->scope.roots) ||
	    path_within_any(path, &listing->scope.hidden))
		return false;
	const void *mark = mem_mark();
	char *above = mem_dup(path);

	for (char *slash; !entry && (slash = strrchr(above, '/'));) {
		*slash = '\0';
		entry = listing_find(listing, above);
	}
	mem_release(mark);
	return !entry || !entry->gap || entry_is_file(entry);
}

const char *scope_name(const struct scope *scope, const char *path)
{
	const size_t length = strlen(scope->workspace);

	if (!path_within(path, scope->workspace))
		return path;
	return path[length] ? path + length + 1 : ".";
}
