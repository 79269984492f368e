/*
 * Turns the text of one configuration file into settings. This header is private to
 * src/sandbox/config, and its function runs in the supervisor.
 */
#pragma once

#include "base/buf.h"
#include "sandbox/config/settings.h"
#include "sandbox/config/worktree.h"

struct config_source {
	enum origin_kind kind;
	const char *file;
	/* Set if the file lies in this worktree, and is trusted as a copy of its checkout's. */
	const struct worktree *worktree;
};

/*
 * Appends `run:`, then every section under `vendors:`, then each under `projects:` that covers the
 * working directory. Sections that do not apply are checked all the same.
 */
int sections_add(struct settings *settings, const struct config_source *source,
		 const struct buf *text, struct error *err);
