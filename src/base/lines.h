/*
 * Splits a byte stream, such as a command's output, into lines in bounded memory, in any process.
 */
#pragma once

#include <stddef.h>

struct lines {
	/*
	 * Receives each whole line, cut to `limit` bytes and without its newline. It may edit the
	 * line.
	 */
	void (*on_line)(void *context, char *line);
	void *context;
	char *pending;
	size_t length, limit;
};

/* Returns a splitter that calls `on_line` with `context` for each line. */
struct lines lines_new(size_t limit, void (*on_line)(void *context, char *line), void *context);
/*
 * Feeds bytes to the struct lines at `context`. Its type suits the callback of a struct fd_reader.
 */
void lines_feed(void *context, const char *bytes, size_t length);
