/* Splits what a tap reads into lines, in bounded memory. */
#pragma once

#include <stddef.h>

struct lines {
	/* Gets each whole line without its newline, cut to `limit` bytes. It may change it. */
	void (*take)(void *context, char *line);
	void *context;
	char *pending;
	size_t length, limit;
};

struct lines lines_new(size_t limit, void (*take)(void *context, char *line), void *context);
/* A tap's `take`, for a `context` that is a struct lines. */
void lines_feed(void *context, const char *bytes, size_t length);
