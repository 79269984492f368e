/* The few git settings that a plan depends on, as git itself reads them. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

struct git_config {
	const char *name, *email;
	const char *hooks_path, *worktree;
	const char *excludes; /* The user's own: it is granted, so a repository may not name it. */
	bool worktree_config;
	struct strv includes; /* Absolute; they need not exist. */
};

/*
 * Reads the configuration of `gitdir`, whose shared half is in `common`, or with both NULL the
 * user's alone. It runs `git config`, which executes nothing that a repository names, and remembers
 * the answer for as long as the files stay the same. With no git in custody the answer is empty.
 */
int git_config_read(const char *gitdir, const char *common, const struct strv *writable,
		    struct git_config *config, struct error *err);
