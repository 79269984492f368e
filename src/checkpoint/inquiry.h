/* What the parts of a review share while it examines a workspace. Used in the `cordon` process. */
#pragma once

#include "checkpoint/cursor.h"
#include "checkpoint/review.h"

struct inquiry {
	const struct review *review;
	const struct checkpoint *checkpoint; /* NULL if the listings come from search_take(). */
	const struct listing *before, *after;
	struct cursor reader, writer;
	struct findings found;
	size_t asked, unlisted; /* Questions put to git, and findings past the limit. */
};

/* Whether a ctime, which no run can set, lies within the run. */
bool inquiry_is_recent(const struct inquiry *inquiry, struct timespec changed);
/* Whether the file is new or differs. Where the first listing cannot tell, its ctime does. */
bool inquiry_touched(struct inquiry *inquiry, const struct entry *entry);
/* Whether `link` is a symbolic link, and the run wrote what it leads to. */
bool inquiry_changed_behind(const struct inquiry *inquiry, const struct entry *link);
/* Examines `path` as it is now, following no link. Returns whether it could. */
bool inquiry_stat(struct inquiry *inquiry, const char *path, struct entry *entry);
/* Adds the finding "created PATH", "changed PATH" or "wrote PATH", followed by `rest`. */
void inquiry_report(struct inquiry *inquiry, const char *path, const char *rest);

/*
 * Renames `path` to a name that git does not know, and reports it with the command that brings it
 * back. Unless `kept` is NULL, a file with that text takes its place.
 */
void set_aside(struct inquiry *inquiry, const char *path, const char *kept);
/* Sets aside one of the plan's `must_not_appear` paths if it now exists. */
void set_aside_forbidden(struct inquiry *inquiry, const char *path);
