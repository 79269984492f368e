/* Follows git's pointer files, any of which a run may have written. Runs in the supervisor. */
#include "sandbox/plan/git_locate.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "sandbox/config/writable.h"

const char *git_read_pointer(struct plan_builder *builder, const char *file, const char *prefix)
{
	const char *text = inspect_text(builder, file);
	const char *target = text ? text_after(text, prefix) : NULL;

	return target && *target ? path_resolve(path_join(path_parent(file), target), NULL) : NULL;
}

/* A run can move HEAD away and a later run can put it back, but neither can move `config`. */
bool git_is_directory(struct plan_builder *builder, const char *directory)
{
	const char *config = path_join(directory, "config");

	return inspect_exists(builder, path_join(directory, "HEAD")) ||
	       (inspect_exists(builder, config) && !path_is_directory(config));
}

/*
 * Where runs could write both a pointer and its target, pointing back proves nothing. The pointer
 * is then believed if it was there before the first run, or if it leads to a git directory by name
 * in the same writable path, as that of a worktree or submodule inside a checkout does.
 */
static bool may_be_forged(const char *dot_git, const char *common)
{
	const char *root = writable_root_of(dot_git);

	if (!root || !writable_root_of(common) || !writable_may_have_made_pointer(dot_git))
		return false;
	return !path_within(path_parent(common), root) ||
	       !(text_ends(common, ".git") || text_ends(common, "/.bare") ||
		 strstr(common + strlen(root), ".git/modules/"));
}

/*
 * Whether `gitdir` is the git directory of the worktree whose pointer is `dot_git`. The last two
 * tests keep a workspace that merely lies in a directory named "worktrees" from claiming that
 * directory's parent.
 */
static bool is_our_worktree(struct plan_builder *builder, const char *gitdir, const char *common,
			    const char *dot_git)
{
	return text_equal(git_read_pointer(builder, path_join(gitdir, "gitdir"), ""), dot_git) &&
	       text_equal(path_parent(gitdir), path_join(common, "worktrees")) &&
	       !path_within_any(gitdir, &builder->writable) &&
	       path_is_directory(path_join(common, "objects"));
}

static bool is_our_module(struct plan_builder *builder, const char *gitdir, const char *top)
{
	struct git_config config;

	return strstr(gitdir, "/modules/") &&
	       git_config_read(builder, gitdir, gitdir, &config) == 0 && config.worktree &&
	       text_equal(path_resolve(path_join(gitdir, config.worktree), NULL), top);
}

/*
 * Follows a `.git` file or link. An agent can write it, so its target is accepted only if the
 * target points back to this checkout, or if the run can write it anyway.
 */
static void follow_pointer(struct plan_builder *builder, struct repository *repo,
			   const char *dot_git)
{
	const char *gitdir = path_is_directory(dot_git)
				     ? path_resolve(dot_git, NULL)
				     : git_read_pointer(builder, dot_git, "gitdir: ");

	if (!gitdir)
		return;
	const char *shared = git_read_pointer(builder, path_join(gitdir, "commondir"), "");
	const char *common = shared ? shared : gitdir;
	const bool writable = path_within_any(gitdir, &builder->writable) &&
			      path_within_any(common, &builder->writable);
	const bool points_back =
		writable || (shared ? is_our_worktree(builder, gitdir, common, dot_git)
				    : is_our_module(builder, gitdir, repo->top));

	if (writable || (points_back && !may_be_forged(dot_git, common))) {
		repo->gitdir = gitdir;
		repo->common = common;
		return;
	}
	strv_push(&builder->plan->notes,
		  mem_printf("%s names %s, which %s, so it is not granted (--write grants it)",
			     dot_git, common,
			     points_back ? "an earlier run could have arranged"
					 : "does not point back"));
}

void git_discover(struct plan_builder *builder, struct repository *repo)
{
	struct stat status, workspace;

	if (stat(builder->plan->workdir, &workspace) < 0)
		return;
	for (const char *at = builder->plan->workdir;; at = path_parent(at)) {
		const char *dot_git = path_join(at, ".git");
		const bool own = at == builder->plan->workdir;

		if (strcmp(at, "/") == 0 || (!own && path_within(builder->home, at)))
			return;
		if (lstat(dot_git, &status) < 0 || (!own && status.st_uid != workspace.st_uid))
			continue;
		if (S_ISDIR(status.st_mode) && !git_is_directory(builder, dot_git))
			continue;
		repo->top = at;
		if (S_ISDIR(status.st_mode))
			repo->gitdir = repo->common = dot_git;
		else
			follow_pointer(builder, repo, dot_git);
		return;
	}
}

struct strv git_locate(struct plan_builder *builder)
{
	struct repository repo = { 0 };
	struct strv directories = { 0 };

	git_discover(builder, &repo);
	if (repo.gitdir) {
		strv_push(&directories, repo.common);
		strv_push_once(&directories, repo.gitdir);
	}
	return directories;
}
