/* Merges two sorted listings into their differences. Runs in the `cordon` process. */
#include "checkpoint/compare.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"

const char *const change_kind_names[CHANGE_KIND_COUNT] = { "added", "modified", "removed" };

static bool same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool compare_stamps(const struct entry *a, const struct entry *b)
{
	return a->inode == b->inode && a->size == b->size && same_time(a->modified, b->modified) &&
	       same_time(a->changed, b->changed);
}

bool compare_entries(const struct entry *a, const struct entry *b)
{
	if (!a || !b)
		return a == b;
	if (a->mode != b->mode)
		return false;
	if (!S_ISREG(a->mode))
		return text_equal(a->target, b->target);
	return a->stored && b->stored ? memcmp(a->digest, b->digest, sizeof(a->digest)) == 0
				      : compare_stamps(a, b);
}

static bool is_partly_listed(const struct entry *entry)
{
	return entry_is_directory(entry) && entry->gap && !entry_is_foreign(entry);
}

static void add(struct changes *changes, const char *path, const struct entry *before,
		const struct entry *after)
{
	if (is_partly_listed(before) || is_partly_listed(after))
		changes->complete = false;
	if (compare_entries(before, after) || !listing_knows(changes->before, path) ||
	    !listing_knows(changes->after, path))
		return;
	struct change *last = changes->count ? &changes->at[changes->count - 1] : NULL;
	const enum change_kind kind = !before ? CHANGE_ADDED
				      : after ? CHANGE_MODIFIED
					      : CHANGE_REMOVED;

	if (last && last->kind != CHANGE_MODIFIED && path_within(path, last->path))
		last->implied = true;
	list_push(changes, (struct change){ path, kind, before, after, false });
}

struct changes compare_listings(const struct listing *before, const struct listing *after)
{
	struct changes changes = { .before = before, .after = after, .complete = true };

	for (size_t i = 0, j = 0; i < before->count || j < after->count;) {
		const int order = i == before->count ? 1
				  : j == after->count
					  ? -1
					  : listing_order(before->at[i].path, after->at[j].path);

		add(&changes, order > 0 ? after->at[j].path : before->at[i].path,
		    order <= 0 ? &before->at[i] : NULL, order >= 0 ? &after->at[j] : NULL);
		i += order <= 0;
		j += order >= 0;
	}
	return changes;
}
