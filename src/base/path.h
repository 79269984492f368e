/*
 * Path manipulation and resolution, for any process. A "real" path is absolute and has no symbolic
 * link, "." or ".." in it.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/strv.h"

/* Returns DIRECTORY/NAME, or `name` itself if that is absolute. */
const char *path_join(const char *directory, const char *name);
/* These two return what precedes and what follows the last slash. Neither looks at the disk. */
const char *path_parent(const char *path);
const char *path_name(const char *path);
/* Removes "." and ".." from an absolute path, also without looking at the disk. */
const char *path_normalise(const char *path);
/* Returns `path` with "~" in place of `home`, unless that is the root directory. */
const char *path_abbreviate(const char *path, const char *home);
/*
 * Returns whether `path` is `directory` or lies beneath it. It compares whole components as text,
 * so both paths should be real.
 */
bool path_within(const char *path, const char *directory);
/* Returns whether path_within() holds for any of `directories`. */
bool path_within_any(const char *path, const struct strv *directories);
/* These two follow symbolic links. */
bool path_exists(const char *path); /* A dangling link gives false. */
bool path_is_directory(const char *path);
/* Returns false only if nothing is at `path`. A dangling link and EACCES both give true. */
bool path_may_exist(const char *path);
/* Returns the target of the link `name` in `directory` (or AT_FDCWD), or NULL with errno. */
const char *path_read_link(int directory, const char *name);

/*
 * Returns the canonical spelling of a real path that has several, as on a disk that ignores case.
 */
const char *path_spelling(const char *real);
/*
 * Looks `path` up without following any symbolic link. Returns 0 if it exists, ENOENT if a
 * component is missing, and otherwise some other errno, also if the system has no such look-up.
 */
int path_look_up_directly(const char *path);

/* A symbolic link that was followed while resolving. `path` is real up to its last component. */
struct path_link {
	const char *path;
	const char *target;
};

struct path_links {
	struct path_link *at;
	size_t count;
};

/*
 * Resolves an absolute path as realpath(3) does, following at most 40 links. It appends each link
 * to `links` (unless NULL), so that the caller can check who could have planted it. Returns NULL
 * with errno on failure.
 */
const char *path_resolve(const char *path, struct path_links *links);
/* Works as path_resolve() does, but accepts components that do not exist yet. */
const char *path_resolve_missing(const char *path, struct path_links *links);
/*
 * Returns where a shell in `directory` would find `program` on `search` (a PATH value). The result
 * is absolute, with its links unresolved. On failure it returns NULL with ENOENT, or with EACCES if
 * a match is not executable.
 */
const char *path_search(const char *program, const char *search, const char *directory);
/* Returns the working directory, or NULL. */
const char *path_current(struct error *err);
