/*
 * Recognises linked git worktrees, so that they can share the settings and the trust of the
 * checkout that they were made from. Runs in the supervisor, and does not start git.
 */
#pragma once

#include <stddef.h>

struct worktree {
	const char *top;      /* The real path of the worktree. */
	const char *checkout; /* That of the main checkout, or of a bare repository. */
	/* A directory in which one earlier run could have written both pointers, or NULL. */
	const char *doubt;
};

struct worktrees {
	struct worktree *at;
	size_t count;
};

/*
 * Returns each worktree at or above the real `directory`, innermost first. Any run can write a
 * `.git` file, so one counts only if the repository that it names points back to it.
 */
struct worktrees worktree_find(const char *directory);
/* Returns the path in the main checkout that corresponds to `path` in the worktree. */
const char *worktree_original(const struct worktree *worktree, const char *path);
