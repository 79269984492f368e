/*
 * Reaches the directories of a tree that a run could write, one descriptor at a time. It follows no
 * link and crosses no mount. Runs in the `cordon` process, outside the boundary.
 *
 * If the user's own directory has a mode that shuts its owner out, the cursor adds the owner's
 * permissions while it is inside, and puts the mode back when it leaves.
 */
#pragma once

#include <stddef.h>

#include "base/strv.h"
#include "checkpoint/entry.h"

/* The most directories that may be nested beneath a root. */
enum { CURSOR_DEPTH_LIMIT = 256 };

struct cursor_level {
	int fd;
	const char *path; /* Its first `length` bytes name the directory. */
	size_t length;
	int mode; /* The mode to put back, or -1. */
};

/* Start it zeroed but for the first two members, and end with cursor_close(). */
struct cursor {
	const struct strv *roots; /* Real paths, none of which is beneath another. */
	bool writes;		  /* The caller will add or remove entries. */
	size_t depth;
	struct cursor_level levels[CURSOR_DEPTH_LIMIT + 2]; /* The first is a root's parent. */
};

/*
 * These two return a descriptor of the directory `path`, or of the directory that holds `path`, or
 * -1 with errno. The cursor owns the descriptor, which lasts until the next call. `path` must last
 * as long as the cursor. Visiting paths in order opens each directory once.
 */
int cursor_enter(struct cursor *cursor, const char *path);
int cursor_parent(struct cursor *cursor, const char *path);
void cursor_close(struct cursor *cursor);
