/* Finds what differs between two listings, with or without contents. Runs in `cordon`. */
#pragma once

#include "checkpoint/listing.h"

enum change_kind { CHANGE_ADDED, CHANGE_MODIFIED, CHANGE_REMOVED, CHANGE_KIND_COUNT };

extern const char *const change_kind_names[CHANGE_KIND_COUNT];

struct change {
	const char *path;
	enum change_kind kind;
	const struct entry *before, *after; /* NULL where the path did not exist. */
	/* A directory that came or went, which the changes beneath it already tell of. */
	bool implied;
};

struct changes {
	const struct listing *before, *after;
	struct change *at; /* In listing_order(). */
	size_t count;
	bool complete; /* Every directory was listed in full both times. */
};

/* Leaves out each path that either listing does not know. The result points into both. */
struct changes compare_listings(const struct listing *before, const struct listing *after);
/*
 * Whether two entries have the same type, mode and contents. Files whose contents are not both
 * stored are judged by compare_stamps(). Either may be NULL.
 */
bool compare_entries(const struct entry *a, const struct entry *b);
/* Whether the inode, size, mtime and ctime are the same. A run cannot set a ctime. */
bool compare_stamps(const struct entry *a, const struct entry *b);
