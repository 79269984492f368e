/* Collects a stream's bytes until each newline, in whichever process reads the stream. */
#include "base/lines.h"

#include <string.h>

#include "base/mem.h"

struct lines lines_new(size_t limit, void (*on_line)(void *context, char *line), void *context)
{
	return (struct lines){ on_line, context, mem_alloc(limit + 1), 0, limit };
}

void lines_feed(void *context, const char *bytes, size_t length)
{
	struct lines *lines = context;

	while (length) {
		const char *end = memchr(bytes, '\n', length);
		const size_t piece = end ? (size_t)(end - bytes) : length;
		const size_t room = lines->limit - lines->length;
		const size_t kept = piece < room ? piece : room;

		memcpy(lines->pending + lines->length, bytes, kept);
		lines->length += kept;
		if (!end)
			return;
		lines->pending[lines->length] = '\0';
		lines->length = 0;
		lines->on_line(lines->context, lines->pending);
		bytes += piece + 1;
		length -= piece + 1;
	}
}
