/* Finds the repository that holds the workspace. Runs in the supervisor. */
#pragma once

#include "sandbox/plan/git_config.h"

struct repository {
	const char *top;    /* The top of the checkout. */
	const char *gitdir; /* The checkout's own git directory. */
	/* The git directory that it shares with its other worktrees. */
	const char *common;
	struct git_config config;
};

/*
 * Reads a pointer file such as `.git` or `commondir`: returns the real path that follows `prefix`
 * in it, or NULL. A relative path starts from the file's directory.
 */
const char *git_read_pointer(struct plan_builder *builder, const char *file, const char *prefix);
/* Whether `directory` looks like a git directory. */
bool git_is_directory(struct plan_builder *builder, const char *directory);
/*
 * Finds the repository that holds the working directory. A repository above it is ignored if it
 * holds the whole home, or belongs to another user.
 */
void git_discover(struct plan_builder *builder, struct repository *repo);
