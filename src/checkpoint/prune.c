/* Removes old checkpoints, and what killed processes left in the store. Runs in `cordon`. */
#include "checkpoint/prune.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "checkpoint/format.h"
#include "checkpoint/store.h"

enum { HEAD_LIMIT = 128 << 10, PRUNE_EVERY_SECONDS = 600 };

const struct prune_limits prune_limits = { 30LL * 24 * 3600 * 1000, 8ULL << 30, 100, 60000 };

struct part {
	struct store store;
	struct strv ids; /* Those that may be removed, oldest first. */
	size_t removed;
	uint64_t bytes;
};

struct parts {
	struct part *at;
	size_t count;
};

/* Adds the names of the packs that a listing refers to. Returns false if it cannot tell. */
static bool add_packs(const char *path, char *buffer, struct strv *packs)
{
	auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const ssize_t length = fd < 0 ? -1 : fd_read_all(fd, buffer, HEAD_LIMIT);
	struct listing head;
	struct error ignored;

	if (length < 0)
		return false;
	buffer[length] = '\0';
	if (format_decode_head(&(struct buf){ buffer, (size_t)length, 0 }, &head, &ignored) < 0)
		return false;
	strv_foreach(pack, &head.packs)
		strv_push_once(packs, mem_printf("%s" STORE_PACK, pack));
	return true;
}

/* Removes the files that belong to no checkpoint, and returns the size of the rest. */
static uint64_t sweep(const struct store *store)
{
	const void *mark = mem_mark();
	const struct strv names = file_list(store->directory), ids = store_ids(store->directory);
	char *buffer = mem_alloc(HEAD_LIMIT + 1);
	struct strv packs = { 0 };
	struct error ignored;
	uint64_t bytes = 0;
	bool known = true;

	strv_foreach(name, &names)
		if ((text_ends(name, STORE_BEFORE) || text_ends(name, STORE_AFTER)) &&
		    strv_has(&ids, mem_ndup(name, strcspn(name, "."))))
			known &= add_packs(store_path(store, name, ""), buffer, &packs);
	strv_foreach(name, &names) {
		const char *path = store_path(store, name, "");
		const bool needed =
			text_ends(name, STORE_PACK)
				? !known || strv_has(&packs, name)
				: !text_ends(name, ".tmp") &&
					  strv_has(&ids, mem_ndup(name, strcspn(name, ".")));
		struct stat status;

		if (!needed)
			file_remove_tree(path, &ignored);
		else if (lstat(path, &status) == 0)
			bytes += (uint64_t)status.st_size;
	}
	mem_release(mark);
	if (!bytes)
		rmdir(store->directory);
	return bytes;
}

static void remove_oldest(struct part *part)
{
	const char *id = part->ids.at[part->removed++];

	if (!store_run_is(id, "running"))
		unlink(store_path(&part->store, id, STORE_BEFORE));
}

static struct part prune_part(const char *directory, const struct prune_limits *limits,
			      const char *keep)
{
	const int64_t now = clock_now_ms();
	const struct strv ids = store_ids(directory);
	struct part part = { .store = { directory, -1 } };

	strv_foreach(id, &ids)
		if (!text_equal(id, keep) && now - clock_id_time(id) >= limits->grace_ms)
			strv_push(&part.ids, id);
	while (part.removed < part.ids.count &&
	       (ids.count - part.removed > limits->count ||
		now - clock_id_time(part.ids.at[part.removed]) > limits->age_ms))
		remove_oldest(&part);
	part.bytes = sweep(&part.store);
	return part;
}

/* Returns the part with the oldest removable checkpoint, or NULL if the store is small enough. */
static struct part *next_to_shrink(const struct parts *parts, uint64_t limit)
{
	struct part *oldest = NULL;
	uint64_t bytes = 0;

	list_foreach(part, parts) {
		bytes += part->bytes;
		if (part->removed < part->ids.count &&
		    (!oldest || clock_id_time(part->ids.at[part->removed]) <
					clock_id_time(oldest->ids.at[oldest->removed])))
			oldest = part;
	}
	return bytes > limit ? oldest : NULL;
}

static const char *stamp_path(void)
{
	return path_join(store_top(), ".pruned");
}

void prune_store(const struct prune_limits *limits, const char *keep)
{
	auto_close int lock = store_lock_all();
	struct parts parts = { 0 };
	struct error ignored;

	if (lock < 0)
		return;
	const struct strv directories = store_directories();

	strv_foreach(directory, &directories)
		list_push(&parts, prune_part(directory, limits, keep));
	for (struct part *part; (part = next_to_shrink(&parts, limits->bytes));) {
		remove_oldest(part);
		part->bytes = sweep(&part->store);
	}
	file_replace(stamp_path(), "", 0, 0600, &ignored);
}

void prune_when_due(const char *keep)
{
	struct stat status;

	if (stat(stamp_path(), &status) < 0 ||
	    time(NULL) - status.st_mtime >= PRUNE_EVERY_SECONDS ||
	    status.st_mtime > time(NULL) + PRUNE_EVERY_SECONDS)
		prune_store(&prune_limits, keep);
}
