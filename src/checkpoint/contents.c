/* Writes one pack for each listing, with what no earlier pack holds. Runs in `cordon`. */
#include "checkpoint/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/progress.h"
#include "checkpoint/classify.h"
#include "checkpoint/compare.h"
#include "checkpoint/cursor.h"
#include "checkpoint/format.h"
#include "checkpoint/git.h"

enum {
	BUFFER_SIZE = 1 << 20,
	/* With less than this to read, no limit is near, so git is not asked what is ignored. */
	FEW_FILES = 1000,
	FEW_BYTES = 32 << 20,
	/* Past this many packs, the files in the small ones are gathered into a new pack. */
	MANY_PACKS = 200,
	SMALL_PACK = 16 << 20,
	OPEN_FILE = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
};

enum turn { TURN_WORK, TURN_GIT, TURN_IGNORED, TURN_COUNT };

const struct contents_limits contents_limits = { 128 << 20, 2ULL << 30, 10000 };

struct candidate {
	const struct entry *earlier; /* The same path in the previous listing, if it can be used. */
	bool unchanged;
	enum turn turn;
};

struct writer {
	const struct store *store;
	struct listing *listing;
	const struct listing *previous;
	const struct contents_limits *limits;
	struct candidate *candidates; /* One for each entry. */
	/* For each previous pack and then the new one: its index in `listing`, plus 1. */
	uint32_t *indexes;
	struct cursor cursor;
	const char *name;
	int pack;
	unsigned char *buffer;
	size_t buffered;
	uint64_t flushed, total, room;
	int64_t deadline;
};

/*
 * Returns how many bytes of each previous pack may be referred to. A pack that is mostly outdated
 * gets 0, so that its remaining files are stored again and it can be pruned.
 */
static uint64_t *usable_sizes(const struct store *store, const struct listing *previous)
{
	const size_t count = previous->packs.count;
	uint64_t *sizes = mem_alloc(count * sizeof(*sizes));

	list_foreach(entry, previous)
		if (entry->stored)
			sizes[entry->pack] += entry->size;
	for (size_t i = 0; i < count; i++) {
		struct stat status;
		const bool there =
			stat(store_path(store, previous->packs.at[i], STORE_PACK), &status) == 0;
		const uint64_t size = there ? (uint64_t)status.st_size : 0;
		const bool wasteful = size < SMALL_PACK ? count > MANY_PACKS : sizes[i] < size / 2;

		sizes[i] = wasteful || i + 1 == FORMAT_PACK_LIMIT ? 0 : size;
	}
	return sizes;
}

/*
 * A file that was written in the clock tick in which it was listed can be written again without a
 * new timestamp. A time with no fraction suggests a file system whose tick is up to two seconds.
 */
static bool had_settled(const struct entry *entry, struct timespec taken)
{
	const struct timespec at = entry->changed;

	if (!at.tv_nsec)
		return at.tv_sec < taken.tv_sec && at.tv_sec + 1 < taken.tv_sec;
	return at.tv_sec < taken.tv_sec ||
	       (at.tv_sec == taken.tv_sec && at.tv_nsec < taken.tv_nsec);
}

/* Pairs each file with its earlier entry. Returns whether there is enough work to near a limit. */
static bool pair(struct writer *writer)
{
	const struct listing *previous = writer->previous;
	const uint64_t *sizes = usable_sizes(writer->store, previous);
	uint64_t files = 0, bytes = 0, total = 0;

	for (size_t i = 0, j = 0; i < writer->listing->count; i++) {
		const struct entry *entry = &writer->listing->at[i], *old = NULL;
		struct candidate *candidate = &writer->candidates[i];

		for (int order; !old && j < previous->count &&
				(order = listing_order(previous->at[j].path, entry->path)) <= 0;
		     j++)
			old = order ? NULL : &previous->at[j];
		if (!entry_is_file(entry) || entry->size > writer->limits->file)
			continue;
		if (old && old->stored &&
		    (!old->size || old->offset + old->size <= sizes[old->pack]))
			candidate->earlier = old;
		candidate->unchanged = old && candidate->earlier && compare_stamps(old, entry) &&
				       had_settled(old, previous->taken);
		files += !candidate->unchanged;
		bytes += candidate->unchanged ? 0 : entry->size;
		total += entry->size;
	}
	return files > FEW_FILES || bytes > FEW_BYTES || bytes > writer->room ||
	       total > writer->limits->total;
}

static void assign_turns(struct writer *writer)
{
	const struct listing *listing = writer->listing;
	const struct strv ignored = git_ignored_directories(writer->store, listing);

	for (size_t i = 0; i < listing->count; i++)
		if (classify_git_directory(&listing->scope, listing->at[i].path))
			writer->candidates[i].turn = TURN_GIT;
	strv_foreach(directory, &ignored) {
		const struct entry *top = listing_find(listing, directory);
		size_t i = top ? (size_t)(top - listing->at) : listing->count;

		for (; i < listing->count && writer->candidates[i].turn != TURN_IGNORED &&
		       path_within(listing->at[i].path, directory);
		     i++)
			writer->candidates[i].turn = TURN_IGNORED;
	}
}

/* `pack` is the index of a previous pack, or their count for the new one. */
static void refer(struct writer *writer, struct entry *entry, size_t pack, uint64_t offset)
{
	const struct strv *earlier = &writer->previous->packs;

	if (!writer->indexes[pack]) {
		strv_push(&writer->listing->packs,
			  pack < earlier->count ? earlier->at[pack] : writer->name);
		writer->indexes[pack] = (uint32_t)writer->listing->packs.count;
	}
	entry->stored = true;
	entry->pack = writer->indexes[pack] - 1;
	entry->offset = offset;
	writer->total += entry->size;
}

static int flush(struct writer *writer, struct error *err)
{
	const char *path = store_path(writer->store, writer->name, STORE_PACK);

	if (writer->pack < 0)
		writer->pack = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (writer->pack < 0 || ftruncate(writer->pack, (off_t)writer->flushed) < 0 ||
	    lseek(writer->pack, (off_t)writer->flushed, SEEK_SET) < 0 ||
	    fd_write_all(writer->pack, writer->buffer, writer->buffered) < 0)
		return error_sys(err, "write", path);
	writer->flushed += writer->buffered;
	writer->buffered = 0;
	return 0;
}

/* Takes back all that was appended from `offset` on. */
static void rewind_to(struct writer *writer, uint64_t offset)
{
	if (offset < writer->flushed)
		writer->flushed = offset;
	writer->buffered = offset - writer->flushed;
}

/* Opens the user's own file although its mode forbids reading, and puts the mode back at once. */
static int open_shut(int parent, const char *name)
{
	struct stat status;

	if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(status.st_mode) ||
	    status.st_uid != geteuid() ||
	    fchmodat(parent, name, (status.st_mode & ALLPERMS) | S_IRUSR, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	const int fd = openat(parent, name, OPEN_FILE);

	(void)!fchmodat(parent, name, status.st_mode & ALLPERMS, AT_SYMLINK_NOFOLLOW);
	return fd;
}

/* Opens a listed file, and renews its entry, since the file may have been replaced meanwhile. */
static int open_file(struct writer *writer, struct entry *entry)
{
	const int parent = cursor_parent(&writer->cursor, entry->path);
	const char *name = strrchr(entry->path, '/') + 1;
	auto_close int fd = parent < 0 ? -1 : openat(parent, name, OPEN_FILE);
	struct entry opened = *entry;

	if (fd < 0 && parent >= 0 && errno == EACCES)
		fd = open_shut(parent, name);
	if (fd < 0 || entry_stat(fd, "", &opened) < 0 || !S_ISREG(opened.mode) || opened.gap ||
	    opened.size > writer->limits->file)
		return -1;
	*entry = opened;
	return fd_take(&fd);
}

/* Appends the file to the pack and sets its digest, or else its gap. */
static int append(struct writer *writer, struct entry *entry, struct error *err)
{
	auto_close int fd = open_file(writer, entry);
	crypto_generichash_state hash;

	entry->gap = fd < 0 ? GAP_UNREADABLE : GAP_NONE;
	crypto_generichash_init(&hash, NULL, 0, sizeof(entry->digest));
	for (uint64_t left = entry->size; left && !entry->gap;) {
		if (writer->buffered == BUFFER_SIZE && flush(writer, err) < 0)
			return -1;
		const size_t space = BUFFER_SIZE - writer->buffered,
			     size = left < space ? left : space;
		unsigned char *chunk = writer->buffer + writer->buffered;

		if (fd_read_all(fd, chunk, size) != (ssize_t)size)
			entry->gap = GAP_UNREADABLE;
		crypto_generichash_update(&hash, chunk, size);
		writer->buffered += size;
		left -= size;
	}
	crypto_generichash_final(&hash, entry->digest, sizeof(entry->digest));
	return 0;
}

static int take(struct writer *writer, struct entry *entry, const struct candidate *candidate,
		struct error *err)
{
	const struct entry *earlier = candidate->earlier;
	const uint64_t offset = writer->flushed + writer->buffered;

	if (entry->size > writer->limits->file)
		entry->gap = GAP_TOO_LARGE;
	else if (writer->total + entry->size > writer->limits->total)
		entry->gap = GAP_NO_ROOM;
	else if (candidate->unchanged)
		memcpy(entry->digest, earlier->digest, sizeof(entry->digest));
	else if (offset + entry->size > writer->room || clock_ms() >= writer->deadline)
		entry->gap = offset + entry->size > writer->room ? GAP_NO_ROOM : GAP_NO_TIME;
	else if (append(writer, entry, err) < 0)
		return -1;
	const bool known =
		earlier && !memcmp(entry->digest, earlier->digest, sizeof(entry->digest));

	if (entry->gap || known)
		rewind_to(writer, offset);
	if (!entry->gap)
		refer(writer, entry, known ? earlier->pack : writer->previous->packs.count,
		      known ? earlier->offset : offset);
	return 0;
}

static int take_all(struct writer *writer, struct error *err)
{
	struct listing *listing = writer->listing;

	for (enum turn turn = TURN_WORK; turn < TURN_COUNT; turn++)
		for (size_t i = 0; i < listing->count; i++)
			if (writer->candidates[i].turn == turn && entry_is_file(&listing->at[i]) &&
			    !listing->at[i].gap &&
			    take(writer, &listing->at[i], &writer->candidates[i], err) < 0)
				return -1;
	return writer->buffered || writer->pack >= 0 ? flush(writer, err) : 0;
}

/* A checkpoint takes at most half of the free space, so that it cannot starve the run. */
static uint64_t room_in(const struct store *store)
{
	struct statvfs disk;

	return statvfs(store->directory, &disk) < 0 || !disk.f_blocks
		       ? UINT64_MAX
		       : (uint64_t)disk.f_bavail * disk.f_frsize / 2;
}

int contents_store(const struct store *store, struct listing *listing,
		   const struct listing *previous, const struct contents_limits *limits,
		   struct error *err)
{
	struct writer writer = {
		.store = store,
		.listing = listing,
		.previous = previous,
		.limits = limits,
		.candidates = mem_alloc(listing->count * sizeof(*writer.candidates)),
		.indexes = mem_alloc((previous->packs.count + 1) * sizeof(*writer.indexes)),
		.cursor.roots = &listing->scope.roots,
		.name = clock_new_id('k'),
		.pack = -1,
		.buffer = mem_alloc(BUFFER_SIZE),
		.room = room_in(store),
	};

	if (pair(&writer)) {
		progress_step("taking a checkpoint of %zu files", listing->count);
		assign_turns(&writer);
	}
	writer.deadline = clock_ms() + limits->time_ms;
	const int result = take_all(&writer, err);

	progress_done();
	cursor_close(&writer.cursor);
	fd_close(&writer.pack);
	if (result == 0)
		return 0;
	unlink(store_path(store, writer.name, STORE_PACK));
	list_foreach(entry, listing)
		entry->stored = false;
	return -1;
}

int contents_read(const struct store *store, const struct listing *listing,
		  const struct entry *entry, struct buf *out, struct error *err)
{
	unsigned char digest[ENTRY_DIGEST_SIZE];

	if (!entry->stored || entry->size > contents_limits.file)
		return error_set(err, "its contents were not stored (%s)", gap_reason(entry->gap));
	const char *path = store_path(store, listing->packs.at[entry->pack], STORE_PACK);
	auto_close int fd = entry->size ? open(path, OPEN_FILE) : -1;

	*out = (struct buf){ mem_alloc(entry->size + 1), entry->size, entry->size + 1 };
	if (entry->size && (fd < 0 || lseek(fd, (off_t)entry->offset, SEEK_SET) < 0 ||
			    fd_read_all(fd, out->data, out->length) < 0))
		return error_sys(err, "read", path);
	crypto_generichash(digest, sizeof(digest), (unsigned char *)out->data, out->length, NULL,
			   0);
	if (memcmp(digest, entry->digest, sizeof(digest)) != 0)
		return error_set(err, "its stored contents in %s are damaged", path);
	return 0;
}
