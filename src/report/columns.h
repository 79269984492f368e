/* Prints rows of untrusted text in columns that fit their contents. Runs in the cordon process. */
#pragma once

#include <stdio.h>

#include "base/strv.h"

/*
 * `cells` holds the rows one after another, each with one cell for each of the NULL-terminated
 * `headings`. An empty cell is shown as "-", and a column that has only those is left out.
 */
void columns_print(FILE *out, const char *const *headings, const struct strv *cells);
/* Formats milliseconds since 1970 in the local time zone, to the minute. 0 gives "unknown". */
const char *columns_local_time(long long milliseconds);
/* Returns `path` with "~" in place of the user's home. */
const char *columns_path(const char *path);
