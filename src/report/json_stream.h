/*
 * Writes a JSON object whose lists are too long to hold in memory, laid out as print_json() would
 * lay it out. Runs in the cordon process.
 */
#pragma once

#include <stdio.h>

#include "base/json.h"

/* Set only `out`. The object has at least one member, and every member is a list. */
struct json_stream {
	FILE *out;
	size_t lists, items;
};

/* Starts the next list. `name` is not escaped. */
void json_stream_list(struct json_stream *stream, const char *name);
/* Adds `item` to the current list unless it is NULL, and takes its reference. */
void json_stream_add(struct json_stream *stream, json_t *item);
/* Adds each item of `array`. */
void json_stream_extend(struct json_stream *stream, const json_t *array);
void json_stream_end(const struct json_stream *stream);
