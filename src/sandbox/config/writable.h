/*
 * The record of every path that a run has been allowed to write. Whatever lies in such a path may
 * be an agent's work, so later commands run no program from there and follow no new link there,
 * from whichever directory they start. Runs in the supervisor.
 *
 * The record outlives the journals. A look-up costs two stat() calls for each component of the path
 * that is asked about, however many paths are recorded. The seats count as recorded from the start.
 * docs/reference/formats.md gives the layout on disk.
 */
#pragma once

#include "base/json.h"
#include "base/path.h"

enum {
	WRITABLE_FORMAT = 1,
	/* How many of a tree's shallowest entries are searched for the user's own links. */
	WRITABLE_SEARCH_LIMIT = 20000,
};

/*
 * Call it once, before any look-up. If there are journals but no record yet, it makes the record
 * from them. Refuses with `state-unwritable` if the record cannot be read.
 */
int writable_open(struct error *err);

/*
 * Records the real `paths` before the command of run `id` starts, or refuses with
 * `state-unwritable`. For a path that is new, it also notes the links that are there already.
 */
int writable_add(const struct strv *paths, const char *id, struct error *err);

/* The outermost recorded path at or above the real `path`, or NULL. */
const char *writable_root_of(const char *path);
/* Whether a run could have made `link`: it lies in a recorded path, and was not there beforehand.
 */
bool writable_may_have_made(const struct path_link *link);
/* The same for the file or link named `.git` at the real path `dot_git`. */
bool writable_may_have_made_pointer(const char *dot_git);

/* The recorded paths at or beneath the real `directory`, sorted. */
struct strv writable_beneath(const char *directory);
/* A new reference to the same, as objects with "path", "since" and "run". */
json_t *writable_describe(const char *directory);
/* Removes the entries at or beneath the real `directory`, once the user has reviewed it. */
int writable_clear(const char *directory, struct error *err);
/* The id of a run that is still going and can write at or beneath `directory`, or NULL. */
const char *writable_live_run(const char *directory);
