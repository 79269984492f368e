/* Goes through a workspace's listings for files that something will obey. Runs in `cordon`. */
#include <string.h>

#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "base/walk.h"
#include "checkpoint/classify.h"
#include "checkpoint/repository.h"
#include "checkpoint/search.h"

enum { ENTRIES_MIN = 2000, ENTRIES_PER_MS = 5, ENTRIES_MAX = 500000 };
enum { FINDINGS_LIMIT = 200, LINKED_LIMIT = 1000 };

bool inquiry_is_recent(const struct inquiry *inquiry, struct timespec changed)
{
	const struct timespec since = inquiry->review->before.taken;

	return changed.tv_sec == since.tv_sec ? changed.tv_nsec >= since.tv_nsec
					      : changed.tv_sec > since.tv_sec;
}

bool inquiry_touched(struct inquiry *inquiry, const struct entry *entry)
{
	const struct entry *old = listing_find(inquiry->before, entry->path);
	struct entry now = *entry;

	if (!old)
		return listing_knows(inquiry->before, entry->path) ||
		       inquiry_is_recent(inquiry, entry->changed);
	/* Agents often rewrite their settings unchanged. */
	if (old->stored &&
	    (!compare_stamps(old, entry) || inquiry_is_recent(inquiry, old->changed)))
		search_digest(&inquiry->reader, &now);
	return !compare_entries(old, &now);
}

bool inquiry_stat(struct inquiry *inquiry, const char *path, struct entry *entry)
{
	const int parent = cursor_parent(&inquiry->reader, path);

	return parent >= 0 && entry_stat(parent, path_name(path), entry) == 0;
}

static void add(struct inquiry *inquiry, const char *verb, const char *path, const char *rest)
{
	if (inquiry->found.changes.count >= FINDINGS_LIMIT)
		inquiry->unlisted++;
	else
		strv_push_once(&inquiry->found.changes,
			       mem_printf("%s %s%s", verb, scope_name(&inquiry->after->scope, path),
					  rest));
}

void inquiry_report(struct inquiry *inquiry, const char *path, const char *rest)
{
	const bool created =
		listing_knows(inquiry->before, path) || strv_has(&inquiry->review->forbidden, path);

	add(inquiry,
	    listing_find(inquiry->before, path) ? "changed"
	    : created				? "created"
						: "wrote",
	    path, rest);
}

/* Without a first listing to ask, a directory counts as new if its parent changed too. */
static bool is_new_checkout(struct inquiry *inquiry, const char *directory)
{
	const struct entry *dot_git = listing_find(inquiry->after, path_join(directory, ".git"));
	struct entry self, parent;

	if (!dot_git || listing_find(inquiry->before, directory))
		return false;
	return listing_knows(inquiry->before, directory) ||
	       (inquiry_stat(inquiry, directory, &self) &&
		inquiry_is_recent(inquiry, self.changed) &&
		inquiry_stat(inquiry, path_parent(directory), &parent) &&
		inquiry_is_recent(inquiry, parent.changed));
}

/* Whether the first `length` bytes of `path` name a place in a clone or worktree of this run's. */
static bool in_new_checkout(struct inquiry *inquiry, const char *path, size_t length)
{
	const size_t top = strlen(inquiry->after->scope.workspace);

	for (const char *at = mem_ndup(path, length); strlen(at) > top; at = path_parent(at))
		if (is_new_checkout(inquiry, at))
			return true;
	return false;
}

struct linked {
	const struct inquiry *inquiry;
	bool changed;
};

static bool note_recent(const char *directory, const char *name, unsigned char type, void *context)
{
	struct linked *linked = context;
	struct stat status;

	if (type != DT_DIR && lstat(path_join(directory, name), &status) == 0)
		linked->changed |= inquiry_is_recent(linked->inquiry, status.st_ctim);
	return !linked->changed;
}

bool inquiry_changed_behind(const struct inquiry *inquiry, const struct entry *link)
{
	const char *real = link->target ? path_resolve(link->path, NULL) : NULL;
	struct linked linked = { inquiry, false };

	if (!real || !path_within_any(real, &inquiry->review->reach))
		return false;
	if (path_is_directory(real))
		walk_tree(real, LINKED_LIMIT, note_recent, &linked);
	else
		note_recent(path_parent(real), path_name(real), DT_REG, &linked);
	return linked.changed;
}

static bool is_judged(const struct entry *entry)
{
	return !entry_is_directory(entry) && !entry_is_foreign(entry);
}

/* As classify_reported(), but 0 for what the plan reports by itself. */
static size_t reported(const struct inquiry *inquiry, const struct entry *entry)
{
	const size_t length = is_judged(entry) ? classify_reported(&inquiry->after->scope,
								   entry->path, entry->target)
					       : 0;

	return length && !path_within_any(entry->path, &inquiry->review->guarded) ? length : 0;
}

static void report_present(struct inquiry *inquiry, const struct entry *entry)
{
	const size_t length = reported(inquiry, entry);

	if (length && (inquiry_touched(inquiry, entry) || inquiry_changed_behind(inquiry, entry)) &&
	    !in_new_checkout(inquiry, entry->path, length))
		inquiry_report(inquiry, entry->path, "");
}

/* Removing a project or a worktree further down takes many such files along, and is no alarm. */
static void report_missing(struct inquiry *inquiry, const struct entry *old)
{
	if (reported(inquiry, old) == strlen(inquiry->after->scope.workspace) &&
	    listing_knows(inquiry->after, old->path))
		add(inquiry, "removed", old->path, "");
}

/* Unlike compare_listings(), this also visits what the first listing does not know, and links. */
static void report_files(struct inquiry *inquiry)
{
	const struct listing *before = inquiry->before;
	size_t next = 0;

	list_foreach(entry, inquiry->after) {
		int order = 1;

		while (next < before->count &&
		       (order = listing_order(before->at[next].path, entry->path)) < 0)
			report_missing(inquiry, &before->at[next++]);
		const struct entry *old = order ? NULL : &before->at[next++];

		if (entry->target || !compare_entries(old, entry))
			report_present(inquiry, entry);
	}
	while (next < before->count)
		report_missing(inquiry, &before->at[next++]);
}

static bool is_unsearched(const struct review *review, const struct entry *entry)
{
	return entry_is_directory(entry) && entry->gap && entry->gap != GAP_HIDDEN &&
	       !path_within_any(entry->path, &review->guarded) &&
	       !(entry->gap == GAP_MOUNT &&
		 classify_git_directory(&review->before.scope, entry->path));
}

static void review_repositories(struct inquiry *inquiry)
{
	list_foreach(entry, inquiry->after) {
		inquiry->found.partial |= is_unsearched(inquiry->review, entry);
		if (is_judged(entry))
			repository_review(inquiry, entry);
	}
}

struct findings review_end(const struct review *review, const struct checkpoint *checkpoint,
			   int64_t duration_ms)
{
	const int64_t budget = ENTRIES_MIN + duration_ms * ENTRIES_PER_MS;
	const struct listing after =
		checkpoint ? checkpoint->after
			   : search_take(&review->before.scope,
					 (size_t)(budget < ENTRIES_MAX ? budget : ENTRIES_MAX));
	struct inquiry inquiry = { .review = review,
				   .checkpoint = checkpoint,
				   .before = checkpoint ? &checkpoint->before : &review->before,
				   .after = &after,
				   .reader.roots = &review->reach,
				   .writer = { .roots = &review->reach, .writes = true } };

	strv_foreach(path, &review->forbidden)
		set_aside_forbidden(&inquiry, path);
	review_repositories(&inquiry);
	report_files(&inquiry);
	cursor_close(&inquiry.reader);
	if (inquiry.unlisted)
		strv_push(&inquiry.found.changes,
			  mem_printf("changed %zu more such files", inquiry.unlisted));
	if (review->failure)
		strv_push(&inquiry.found.notes, review->failure);
	if (!classify_is_ready()) {
		inquiry.found.partial = true;
		strv_push(&inquiry.found.notes,
			  mem_printf("%s cannot be read; install cordon again",
				     classify_list_path()));
	}
	return inquiry.found;
}
