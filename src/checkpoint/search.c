/* Walks hostile trees breadth first and by descriptor. Runs in the `cordon` process. */
#include "checkpoint/search.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "base/walk.h"
#include "checkpoint/classify.h"
#include "checkpoint/repository.h"

/* A path counts as one more entry for each BYTES_PER_ENTRY bytes, which bounds the memory. */
enum { NEAR_LIMIT = 5000, READ_LIMIT = 65536, BYTES_PER_ENTRY = 128 };

struct place {
	size_t index; /* Of the directory's entry. */
	bool keeps;   /* Every file in it is examined. */
};

/* Directories that wait to be read, and the number of entries that may still be spent on them. */
struct queue {
	struct place *at;
	size_t count, next, budget;
};

struct search {
	struct listing listing;
	struct cursor cursor;
	struct queue near, far;
};

static bool is_git_store(const struct scope *scope, int directory, const char *path)
{
	static const char *const stores[] = { "objects", "refs", "logs", "lfs", "rr-cache", NULL };
	struct entry head;

	return text_index(stores, path_name(path)) >= 0 && classify_git_directory(scope, path) &&
	       entry_stat(directory, "HEAD", &head) == 0;
}

static void enqueue(struct search *search, const struct queue *from, const char *parent, bool named)
{
	const struct scope *scope = &search->listing.scope;
	const size_t index = search->listing.count - 1;
	const char *path = search->listing.at[index].path, *name = path_name(path);
	const bool top = text_equal(parent, scope->workspace);
	const bool hooks = strcasecmp(name, "hooks") == 0;
	const bool reported =
		named && (classify_leads_to_report(name) || classify_reported(scope, path, false));
	const bool near = from == &search->near &&
			  ((top && hooks) || reported || classify_git_directory(scope, path));

	struct queue *queue = near ? &search->near : &search->far;

	search->listing.at[index].gap = GAP_TOO_MANY;
	list_push(queue, (struct place){ index, reported });
}

static enum gap add(struct search *search, struct queue *queue, struct place place, int directory,
		    const struct dirent *each)
{
	const struct scope *scope = &search->listing.scope;
	const char *parent = search->listing.at[place.index].path, *name = each->d_name;
	const bool named = place.keeps || classify_leads_to_report(name) ||
			   repository_name_matters(parent, name);

	if (!named && each->d_type != DT_DIR && each->d_type != DT_UNKNOWN)
		return GAP_NONE;
	struct entry entry = { .path = path_join(parent, name), .mode = S_IFDIR };
	const size_t extra = strlen(entry.path) / BYTES_PER_ENTRY;

	queue->budget -= extra < queue->budget ? extra : queue->budget;
	if ((named || each->d_type != DT_DIR) && listing_examine(directory, name, &entry) < 0)
		return errno == ENOENT ? GAP_NONE : GAP_UNREADABLE;
	if (strv_has(&scope->hidden, entry.path) ||
	    (S_ISDIR(entry.mode) && is_git_store(scope, directory, entry.path)))
		entry.gap = GAP_HIDDEN;
	list_push(&search->listing, entry);
	if (S_ISDIR(entry.mode) && !entry.gap)
		enqueue(search, queue, parent, named);
	return GAP_NONE;
}

static enum gap read_directory(struct search *search, struct queue *queue, struct place place)
{
	const int entered = cursor_enter(&search->cursor, search->listing.at[place.index].path);
	auto_close int fd = entered < 0 ? -1 : fcntl(entered, F_DUPFD_CLOEXEC, 0);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	enum gap gap = GAP_NONE;

	if (!directory)
		return errno == ENOENT ? GAP_NONE : errno == EXDEV ? GAP_MOUNT : GAP_UNREADABLE;
	fd_take(&fd);
	while (!gap) {
		const struct dirent *each = walk_next(directory);

		if (!each) {
			gap = errno ? GAP_UNREADABLE : GAP_NONE;
			break;
		}
		if (!queue->budget) {
			gap = GAP_TOO_MANY;
			break;
		}
		queue->budget--;
		gap = add(search, queue, place, entered, each);
	}
	closedir(directory);
	return gap;
}

static void drain(struct search *search, struct queue *queue)
{
	while (queue->next < queue->count && queue->budget) {
		const struct place place = queue->at[queue->next++];
		const enum gap gap = read_directory(search, queue, place);

		search->listing.at[place.index].gap = gap;
	}
}

static int by_path(const void *a, const void *b)
{
	return listing_order(((const struct entry *)a)->path, ((const struct entry *)b)->path);
}

struct listing search_take(const struct scope *scope, size_t budget)
{
	struct search search = { .listing.scope = *scope,
				 .cursor.roots = &scope->roots,
				 .near.budget = NEAR_LIMIT + budget,
				 .far.budget = budget };

	strv_foreach(root, &scope->roots) {
		list_push(&search.near, (struct place){ search.listing.count, false });
		list_push(&search.listing,
			  (struct entry){ .path = root, .mode = S_IFDIR, .gap = GAP_TOO_MANY });
	}
	drain(&search, &search.near);
	if (search.near.budget < budget)
		search.far.budget = search.near.budget;
	drain(&search, &search.far);
	cursor_close(&search.cursor);
	if (search.listing.count)
		qsort(search.listing.at, search.listing.count, sizeof(*search.listing.at), by_path);
	return search.listing;
}

bool search_read(struct cursor *cursor, const char *path, struct buf *out)
{
	const int parent = cursor_parent(cursor, path);
	auto_close int fd = parent < 0 ? -1
				       : openat(parent, path_name(path),
						O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    status.st_size > READ_LIMIT)
		return false;
	const size_t size = (size_t)status.st_size;

	*out = (struct buf){ .data = mem_alloc(size + 2), .length = size, .capacity = size + 2 };
	return fd_read_all(fd, out->data, size + 1) == status.st_size;
}

void search_digest(struct cursor *cursor, struct entry *entry)
{
	const void *mark = mem_mark();
	struct buf bytes;

	if (entry_is_file(entry) && !entry->stored && search_read(cursor, entry->path, &bytes))
		entry->stored = crypto_generichash(entry->digest, sizeof(entry->digest),
						   (const unsigned char *)bytes.data, bytes.length,
						   NULL, 0) == 0;
	mem_release(mark);
}
