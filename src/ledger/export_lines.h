/*
 * A bundle's lines as JSON, in order. Parsing is a third of a large import, so a second thread
 * parses the next lines while the caller stores these. It shares nothing else with the caller.
 */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* One line or one whole file, within EXPORT_RECORD_LIMIT. NULL on failure. */
json_t *lines_parse(const char *start, const char *end, struct error *err);
/* Where the line after the one at `start` begins; `end` if there is none. */
const char *lines_next(const char *start, const char *end);

typedef int lines_take(void *context, json_t *line, struct error *err);

/* Stops at the first failure, and names its line; `number` is that of the one at `start`. */
int lines_each(const char *start, const char *end, size_t number, lines_take *take, void *context,
	       struct error *err);
