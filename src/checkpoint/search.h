/*
 * The cheap substitute for a full listing, for a run that has no checkpoint. It names directories,
 * but examines only the files that a review looks at. Runs in the `cordon` process.
 */
#pragma once

#include "base/buf.h"
#include "checkpoint/cursor.h"
#include "checkpoint/listing.h"

/*
 * Lists the roots, the reported files at the top of the workspace and its git directory, and then
 * up to `budget` further entries, the shallowest first. A directory that was not reached has a gap.
 * git's stores of objects and references are passed over as GAP_HIDDEN.
 */
struct listing search_take(const struct scope *scope, size_t budget);
/* Reads a regular file of at most 64 KiB, following no link. Returns whether it could. */
bool search_read(struct cursor *cursor, const char *path, struct buf *out);
/* Gives the entry of such a file its digest, so that compare_entries() goes by the contents. */
void search_digest(struct cursor *cursor, struct entry *entry);
