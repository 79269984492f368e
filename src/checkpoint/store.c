/* Names, locks, writes and reads the files of the store. Runs in the `cordon` process. */
#include "checkpoint/store.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/text.h"
#include "checkpoint/format.h"
#include "sandbox/journal/journal.h"

enum { LOCK_WAIT_MS = 30000 };

const char *store_top(void)
{
	return path_join(dirs()->state, "checkpoints");
}

struct strv store_directories(void)
{
	const struct strv names = file_list(store_top());
	struct strv paths = { 0 };

	strv_foreach(name, &names)
		if (*name != '.')
			strv_push(&paths, path_join(store_top(), name));
	return paths;
}

static int lock(int operation, int64_t wait_ms)
{
	auto_close int fd =
		open(path_join(store_top(), ".lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	return fd < 0 || lock_wait(fd, operation, wait_ms) < 0 ? -1 : fd_take(&fd);
}

int store_lock_all(void)
{
	return lock(LOCK_EX, 0);
}

static int share(struct store *store, struct error *err)
{
	/* This selects the fastest code for hashing. */
	if (sodium_init() < 0)
		return error_set(err, "libsodium cannot start");
	if (file_make_directories(store_top(), err) < 0)
		return -1;
	store->lock = lock(LOCK_SH, LOCK_WAIT_MS);
	return store->lock < 0 ? error_sys(err, "lock", store_top()) : 0;
}

int store_open(struct store *store, const char *workspace, struct error *err)
{
	store->directory = path_join(store_top(), digest_key(workspace));
	return share(store, err) < 0 ? -1 : file_make_directories(store->directory, err);
}

int store_open_for(struct store *store, const char *id, struct error *err)
{
	if (share(store, err) < 0)
		return -1;
	const struct strv directories = store_directories();

	strv_foreach(directory, &directories) {
		store->directory = directory;
		if (text_is_name(id) && path_exists(store_path(store, id, STORE_BEFORE)))
			return 1;
	}
	return 0;
}

void store_close(struct store *store)
{
	fd_close(&store->lock);
}

/* An id's time follows its first letter, which tells a run from an undo. */
static int by_time(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a + 1, *(const char *const *)b + 1);
}

struct strv store_ids(const char *directory)
{
	const struct strv names = file_list(directory);
	struct strv ids = { 0 };

	strv_foreach(name, &names)
		if (text_is_name(name) && text_ends(name, STORE_BEFORE))
			strv_push(&ids, mem_ndup(name, strlen(name) - strlen(STORE_BEFORE)));
	if (ids.count)
		qsort((void *)ids.at, ids.count, sizeof(*ids.at), by_time);
	return ids;
}

const char *store_path(const struct store *store, const char *id, const char *suffix)
{
	return mem_printf("%s/%s%s", store->directory, id, suffix);
}

int store_save(const struct store *store, const char *id, const char *suffix,
	       const struct listing *listing, struct error *err)
{
	const void *mark = mem_mark();
	const struct buf bytes = format_encode(listing);
	const int result =
		file_replace(store_path(store, id, suffix), bytes.data, bytes.length, 0600, err);

	mem_release(mark);
	return result;
}

int store_load(const struct store *store, const char *id, const char *suffix,
	       struct listing *listing, struct error *err)
{
	const char *path = store_path(store, id, suffix);
	struct buf bytes = { 0 };
	struct stat status;

	/* Allocating once spares a repeat checkpoint the copies that growing would make. */
	if (stat(path, &status) == 0 && status.st_size <= FORMAT_SIZE_LIMIT) {
		bytes.capacity = (size_t)status.st_size + 1;
		bytes.data = mem_alloc(bytes.capacity);
	}
	if (file_read(path, FORMAT_SIZE_LIMIT, &bytes, err) < 0)
		return -1;
	return format_decode(&bytes, listing, err) < 0 ? error_prefix(err, "%s", path) : 0;
}

struct listing store_newest(const struct store *store)
{
	const struct strv ids = store_ids(store->directory);
	const char *id = ids.count ? ids.at[ids.count - 1] : NULL;
	struct listing listing;
	struct error ignored;

	if (id && (store_load(store, id, STORE_AFTER, &listing, &ignored) == 0 ||
		   store_load(store, id, STORE_BEFORE, &listing, &ignored) == 0))
		return listing;
	return (struct listing){ 0 };
}

const char *store_scratch(const struct store *store, struct error *err)
{
	const char *path = store_path(store, clock_new_id('t'), ".tmp");

	return file_make_directories(path, err) < 0 ? NULL : path;
}

bool store_run_is(const char *id, const char *ending)
{
	struct error ignored;
	auto_json *run = journal_read(id, &ignored);

	return text_equal(json_text_at(run, "ending"), ending);
}
