/* Follows a worktree's `.git` file, and git's pointer back to it. Runs in the supervisor. */
#include "sandbox/config/worktree.h"

#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/writable.h"

/* Returns the real path after `prefix` in a pointer file, unless a run could have diverted it. */
static const char *follow(const char *file, const char *prefix)
{
	struct path_links links = { 0 };
	struct stat status;
	const char *text =
		lstat(file, &status) == 0 && S_ISREG(status.st_mode) ? file_text(file) : NULL;
	const char *target = text ? text_after(text, prefix) : NULL;
	const char *real = target && *target
				   ? path_resolve(path_join(path_parent(file), target), &links)
				   : NULL;

	list_foreach(link, &links)
		if (writable_may_have_made(link))
			return NULL;
	return real;
}

static bool recognise(const char *top, struct worktree *worktree)
{
	const char *dot_git = path_join(top, ".git"), *gitdir = follow(dot_git, "gitdir: ");

	if (!gitdir || path_within(gitdir, top) ||
	    !text_equal(path_name(path_parent(gitdir)), "worktrees") ||
	    !text_equal(follow(path_join(gitdir, "gitdir"), ""), dot_git))
		return false;
	const char *common = path_parent(path_parent(gitdir)), *root = writable_root_of(gitdir);

	*worktree =
		(struct worktree){ top, text_equal(path_name(common), ".git") ? path_parent(common)
									      : common };
	/* A worktree inside its checkout gains nothing that a subdirectory does not have. */
	if (root && path_within(top, root) && !path_within(top, worktree->checkout))
		worktree->doubt = root;
	return path_is_directory(path_join(common, "objects"));
}

/* The search goes past the nearest `.git`, which a run could have made to shed restrictions. */
struct worktrees worktree_find(const char *directory)
{
	struct worktrees found = { 0 };
	struct worktree worktree;

	for (const char *at = directory; strcmp(at, "/") != 0; at = path_parent(at))
		if (recognise(at, &worktree))
			list_push(&found, worktree);
	return found;
}

const char *worktree_original(const struct worktree *worktree, const char *path)
{
	return mem_printf("%s%s", worktree->checkout, path + strlen(worktree->top));
}
