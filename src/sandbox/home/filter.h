/*
 * Copies a tool's settings file by an allow-list of keys. The copy is written anew from the
 * settings that were understood, so a comment or a stray line never reaches it. Runs in the
 * supervisor.
 */
#pragma once

#include "base/buf.h"
#include "sandbox/plan/tools.h"

enum { FILTER_SIZE_LIMIT = 256 << 10, FILTER_DEPTH_LIMIT = 16, FILTER_NAME_LIMIT = 64 };

struct filter {
	const struct tool_file *file;
	/* Returns the path by which the run can read the certificates at `path`, or NULL. */
	const char *(*find_certificates)(void *context, const char *path);
	void *context;
	struct buf out;
	/* The first FILTER_NAME_LIMIT names of what was left out, and of values that lost a
	 * password. */
	struct strv dropped, stripped;
};

/* Fills in `filter` from `text`. Returns false if the file as a whole was not understood. */
bool filter_run(struct filter *filter, const struct buf *text);

/* The rest is for the readers of each syntax. */

/* Returns the value to write for `key`, or NULL after noting that the setting is left out. */
const char *filter_value(struct filter *filter, const char *key, const char *value);
/* Notes that the setting `key` is left out. */
void filter_drop(struct filter *filter, const char *key);
/* Returns PARENT.NAME, or `name` alone if `parent` is empty. */
const char *filter_key(const char *parent, const char *name);
bool filter_toml(struct filter *filter, const char *text);
bool filter_xml(struct filter *filter, const char *text);
