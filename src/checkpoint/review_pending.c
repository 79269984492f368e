/*
 * Starts a review, and keeps it in STATE/reviews/ID until it is done. The file is locked for as
 * long as its cordon lives. It holds paths, each after a letter for its list and before a NUL, then
 * one more NUL, and then a listing. Runs in the `cordon` process.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"
#include "checkpoint/classify.h"
#include "checkpoint/format.h"
#include "checkpoint/review.h"
#include "checkpoint/search.h"

#define DIRECTORY "reviews"
#define LETTERS "rgwf"

/* Nobody waits for a launch that was killed, so its search is as long as a long run's. */
enum { DIGESTS_LIMIT = 32, RECOVERY_AS_MS = 100000, UNWRITTEN_FOR_MS = 60000 };

static const char *pending_path(const char *id)
{
	return mem_printf("%s/" DIRECTORY "/%s", dirs()->state, id);
}

static struct strv *list_of(struct review *review, size_t index)
{
	struct strv *const lists[] = { &review->reach, &review->guarded, &review->watch,
				       &review->forbidden };

	return lists[index];
}

static int64_t nanoseconds(struct timespec time)
{
	return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

/*
 * Returns a time that no later ctime precedes. The clock that stamps files ticks slowly, so a file
 * that the user saved just before the launch could pass for the run's. Since Linux 6.13, changing a
 * file whose times were just read gives it an exact stamp, and every later stamp is at least that.
 */
static struct timespec start_time(int fd)
{
	struct timespec coarse, exact;
	struct stat status;

	clock_gettime(PLATFORM_FILE_CLOCK, &coarse);
	if (fstat(fd, &status) < 0 || futimens(fd, NULL) < 0 || fstat(fd, &status) < 0)
		return coarse;
	clock_gettime(CLOCK_REALTIME, &exact);
	return nanoseconds(coarse) < nanoseconds(status.st_ctim) &&
			       nanoseconds(status.st_ctim) <= nanoseconds(exact)
		       ? status.st_ctim
		       : coarse;
}

static int save(struct review *review, struct error *err)
{
	const char *path = pending_path(review->id);
	struct buf bytes = { 0 };

	review->pending = dirs_state(DIRECTORY, err)
				  ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
				  : -1;
	const int errnum = errno;

	review->before.taken = start_time(review->pending);
	errno = errnum;
	if (review->pending < 0 || flock(review->pending, LOCK_EX) < 0)
		return error_sys(err, "create", path);
	for (size_t i = 0; LETTERS[i]; i++)
		strv_foreach(each, list_of(review, i)) {
			buf_add(&bytes, &LETTERS[i], 1);
			buf_add(&bytes, each, strlen(each) + 1);
		}
	const struct buf listing = format_encode(&review->before);

	buf_add(&bytes, "", 1);
	buf_add(&bytes, listing.data, listing.length);
	return fd_write_all(review->pending, bytes.data, bytes.length) < 0
		       ? error_sys(err, "write", path)
		       : 0;
}

static int load(struct review *review, struct error *err)
{
	struct buf bytes = { 0 };
	size_t at = 0;

	if (file_read(pending_path(review->id), FORMAT_SIZE_LIMIT, &bytes, err) < 0)
		return -1;
	for (; at < bytes.length && bytes.data[at]; at += strlen(bytes.data + at) + 1) {
		const char *letters = LETTERS, *letter = strchr(letters, bytes.data[at]);

		if (letter)
			strv_push(list_of(review, (size_t)(letter - letters)), bytes.data + at + 1);
	}
	if (++at >= bytes.length)
		return error_set(err, "its record is incomplete");
	return format_decode(&(struct buf){ .data = bytes.data + at, .length = bytes.length - at },
			     &review->before, err);
}

static void take_digests(struct listing *listing)
{
	struct cursor cursor = { .roots = &listing->scope.roots };
	size_t count = 0;

	/* The format wants a pack for each digest, although these contents are stored nowhere. */
	strv_push(&listing->packs, "none");
	list_foreach(entry, listing)
		if (entry_is_file(entry) &&
		    classify_reported(&listing->scope, entry->path, false) &&
		    count++ < DIGESTS_LIMIT)
			search_digest(&cursor, entry);
	cursor_close(&cursor);
}

/* A rule that is not writable guards all beneath it, unless a part of that is granted again. */
static void take_rules(struct review *review, const struct plan *plan, const struct scope *scope)
{
	struct strv granted = { 0 };

	list_foreach(rule, &plan->rules)
		if (rule->access == ACCESS_WRITE)
			strv_push(&granted, rule->path);
	strv_foreach(path, &granted)
		if (!path_within_any(path, &review->reach))
			strv_push(&review->reach, path);
	list_foreach(rule, &plan->rules) {
		bool guards = !rule_is_writable(rule) && path_within_any(rule->path, &scope->roots);

		strv_foreach(path, &granted)
			guards = guards && !path_within(path, rule->path);
		if (guards)
			strv_push(&review->guarded, rule->path);
	}
}

void review_begin(struct review *review, const struct plan *plan)
{
	struct scope scope = checkpoint_scope(plan);
	struct error err;

	*review = (struct review){ .id = plan->id,
				   .watch = plan->watch,
				   .forbidden = plan->must_not_appear,
				   .pending = -1 };
	/* A workspace that is read-only may still have writable parts. */
	strv_foreach(path, &plan->writable)
		if (!scope.roots.count && path_within(path, plan->workdir) &&
		    !text_equal(plan->workdir, "/"))
			strv_push(&scope.roots, plan->workdir);
	strv_extend(&review->reach, &scope.roots);
	strv_extend(&review->guarded, &plan->watch);
	strv_extend(&review->guarded, &plan->must_not_appear);
	take_rules(review, plan, &scope);
	review->before = search_take(&scope, 0);
	take_digests(&review->before);
	if (!text_equal(plan->workdir, "/") && save(review, &err) < 0)
		review->failure = mem_printf("had cordon been killed, the workspace would not have "
					     "been searched: %s",
					     err.text);
}

void review_close(struct review *review)
{
	if (review->pending >= 0)
		unlink(pending_path(review->id));
	fd_close(&review->pending);
}

/* The stamps of the plan's watched paths died with the supervisor, so their ctimes must do. */
static void add_watched(const struct review *review, struct findings *found)
{
	struct stat status;

	strv_foreach(path, &review->watch)
		if (lstat(path, &status) == 0 &&
		    nanoseconds(status.st_ctim) >= nanoseconds(review->before.taken) &&
		    path_within_any(path, &review->reach))
			strv_push(&found->changes,
				  mem_printf("wrote %s", scope_name(&review->before.scope, path)));
}

static struct findings finish(const struct review *review)
{
	struct checkpoint checkpoint;
	struct error ignored;
	const bool listed = checkpoint_load(&checkpoint, review->id, &ignored) > 0;
	struct findings found = review_end(review, listed ? &checkpoint : NULL, RECOVERY_AS_MS);

	store_close(&checkpoint.store);
	add_watched(review, &found);
	return found;
}

void review_recover(void (*tell)(const struct review *review, const struct findings *found))
{
	const struct strv ids = file_list(pending_path(""));
	struct stat status;
	struct error err;

	strv_foreach(id, &ids) {
		auto_close int fd = open(pending_path(id), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
		struct review review = { .id = id };
		struct findings found = { 0 };

		/* An empty file may be that of a launch which is about to lock it. */
		if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &status) < 0 ||
		    !status.st_nlink ||
		    (!status.st_size && clock_now_ms() - clock_id_time(id) < UNWRITTEN_FOR_MS))
			continue;
		if (load(&review, &err) == 0)
			found = finish(&review);
		else if (status.st_size)
			strv_push(&found.notes,
				  mem_printf("run %s was killed, and its workspace cannot be "
					     "searched for files that will later execute: %s",
					     id, err.text));
		tell(&review, &found);
		unlink(pending_path(id));
	}
}
