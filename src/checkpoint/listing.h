/*
 * A listing names every file in some trees, with what lstat() tells about it. Taking one reads no
 * contents and stores nothing: see contents.h and store.h for that, and compare.h for what differs
 * between two. Runs in the `cordon` process, outside the boundary.
 */
#pragma once

#include "base/strv.h"
#include "checkpoint/entry.h"

enum {
	LISTING_ENTRY_LIMIT = 1000000,
	LISTING_NAMES_LIMIT = 256 << 20, /* The bytes of all paths and link targets. */
	LISTING_TIME_LIMIT_MS = 20000,
};

/* What a listing covers. All paths are real. */
struct scope {
	const char *workspace; /* The run's working directory. */
	struct strv roots;     /* The workspace and git directories; none is beneath another. */
	struct strv hidden;    /* Paths beneath those that are not looked into. */
};

struct listing {
	struct scope scope;
	struct timespec taken; /* When the walk began, by the clock that stamps files. */
	struct strv packs;     /* The names of the files that hold the stored contents. */
	struct entry *at;      /* In listing_order(). Each root that exists has an entry too. */
	size_t count;
};

/*
 * Walks the scope. It cannot fail: a directory that was not listed in full has a `gap`. `expected`
 * is a guess at the number of entries, or 0. A good guess spares the copies that growing makes.
 */
struct listing listing_take(const struct scope *scope, size_t expected);
/* Does as entry_stat() does, and also reads a symbolic link's target. Returns -1 with errno. */
int listing_examine(int directory, const char *name, struct entry *entry);
/* Compares paths as strcmp() does, but puts all of a directory's contents straight after it. */
int listing_order(const char *a, const char *b);
/* Returns the entry for `path`, or NULL. */
const struct entry *listing_find(const struct listing *listing, const char *path);
/* Whether the listing can tell what is at `path`, or that nothing is. */
bool listing_knows(const struct listing *listing, const char *path);
/* Returns `path` relative to the workspace, or unchanged if it lies outside. */
const char *scope_name(const struct scope *scope, const char *path);
/* Returns a phrase for a gap, such as "over the limit of 128 MiB for a file". */
const char *gap_reason(enum gap gap);
