/*
 * A git configuration file and a directory of hooks are both read as named entries, so that one
 * comparison and one merge serve both. Runs in the `cordon` process.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

/*
 * A setting's value is each of its values, ended by a NUL. A hook's is a letter from enum
 * git_hook_type and then its contents. In a list of changes, an empty value is a removal.
 */
struct git_entry {
	const char *name;
	struct buf value;
};

struct git_entries {
	struct git_entry *at;
	size_t count;
};

enum git_hook_type { GIT_HOOK_PLAIN = 'f', GIT_HOOK_EXECUTABLE = 'x', GIT_HOOK_LINK = 'l' };

/* What is needed to run the host's git. */
struct git_tool {
	const struct strv *agent_writable; /* As for custody_find(). */
	const char *draft;		   /* A private path, where git may edit a file. */
};

/*
 * An "image" is the whole of a file or directory, as bytes. `name` lies in the open directory
 * `parent`, and may be a run's work, so no function follows a link.
 */
struct git_format {
	/* Returns a text that changes when `name` does, or NULL if it cannot be read. */
	const char *(*stamp)(int parent, const char *name);
	int (*read)(int parent, const char *name, struct buf *image, struct error *err);
	/* Keeps the inode of `name`, because replacing it would remove a live run's mount. */
	int (*write)(int parent, const char *name, const struct buf *image, struct error *err);
	int (*parse)(const struct git_tool *tool, const struct buf *image,
		     struct git_entries *entries, struct error *err);
	int (*apply)(const struct git_tool *tool, struct buf *image,
		     const struct git_entries *changes, struct error *err);
};

extern const struct git_format git_settings_format, git_hooks_format;

/* The value of `name`, which is empty if there is no such entry. */
const struct buf *git_entries_get(const struct git_entries *entries, const char *name);
/* The entry called `name`, which is added if it is missing. */
struct git_entry *git_entries_at(struct git_entries *entries, const char *name);
/* The changes that turn `earlier` into `later`. */
struct git_entries git_entries_compare(const struct git_entries *earlier,
				       const struct git_entries *later);

/*
 * Whether `change`, one of those that led to the settings `later`, may be made unasked in a file
 * that has the settings `trusted`. See harmless.c.
 */
bool git_change_is_harmless(const struct git_entry *change, const struct git_entries *trusted,
			    const struct git_entries *later);
