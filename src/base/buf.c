/* Implements the byte buffer, for any process. Growing leaves the old block to mem.h to free. */
#include "base/buf.h"

#include <string.h>

#include "base/mem.h"

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
	if (!buf->data || buf->length + length >= buf->capacity) {
		buf->capacity = (buf->length + length) * 2 + 64;
		char *larger = mem_alloc(buf->capacity);

		if (buf->data)
			memcpy(larger, buf->data, buf->length);
		buf->data = larger;
	}
	if (length)
		memcpy(buf->data + buf->length, bytes, length);
	buf->length += length;
	buf->data[buf->length] = '\0';
}

void buf_puts(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_puts(buf, mem_vprintf(format, args));
	va_end(args);
}

const char *buf_text(const struct buf *buf)
{
	return buf->data ? buf->data : "";
}

bool buf_equal(const struct buf *a, const struct buf *b)
{
	return a->length == b->length && memcmp(buf_text(a), buf_text(b), a->length) == 0;
}
