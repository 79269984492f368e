/*
 * What a plan needs to know from git's own files. cordon asks git and parses none of them itself.
 * Each answer is cached for as long as the files stay the same. Runs in the supervisor.
 *
 * If there is no git that is safe to run, the answers are empty and the plan gets a gap.
 */
#pragma once

#include "sandbox/plan/builder.h"
#include "sandbox/plan/git_keys.h"

struct git_settings {
	struct git_setting *at;
	size_t count;
};

struct git_config {
	const char *gitdir;	      /* NULL outside a repository. */
	struct git_settings settings; /* In git's order, with includes resolved and no secrets. */
	const char *hooks_path, *worktree; /* As the files set them. */
	const char *hooks_override;	   /* core.hooksPath, as the caller's variables set it. */
	bool worktree_config;
	struct strv includes; /* Absolute paths, which need not exist. */
};

/*
 * Reads the configuration of `gitdir`, whose shared part is in `common`. With both NULL it reads
 * only the user's and the system's. `git config` executes nothing that a repository names.
 */
int git_config_read(struct plan_builder *builder, const char *gitdir, const char *common,
		    struct git_config *config);
/* The setting of `key` that counts, or NULL. */
const struct git_setting *git_config_last(const struct git_config *config, const char *key);
bool git_setting_is_include(const struct git_setting *setting);
/* Expands a leading "~/", as git does in a path. */
const char *git_expand_path(const char *path);
/* Appends the path of each submodule that a .gitmodules file lists, as it is written there. */
int git_submodule_paths(struct plan_builder *builder, const char *file, struct strv *paths);
/*
 * Appends each tracked file at or beneath one of the real `paths`, relative to the checkout `top`.
 * Returns -1 if git cannot tell.
 */
int git_tracked_files(struct plan_builder *builder, const char *gitdir, const char *top,
		      const struct strv *paths, struct strv *tracked);
