/*
 * Answers that are slow to work out, kept in STATE/cache. An entry carries a checksum, so one that
 * was cut short or damaged counts as missing. Runs in the supervisor.
 */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

/*
 * `name` is the entry's file name. `stamp` is any text that changes whenever the answer could, such
 * as file_stamp() of the files that it depends on. Returns whether `answer` was filled.
 */
bool cache_load(const char *name, const char *stamp, struct buf *answer);
/* Stores an answer if it can. A failure only means that the answer is worked out again. */
void cache_store(const char *name, const char *stamp, const struct buf *answer);
