/* A growing byte buffer, always followed by a NUL, for any process. Start it zeroed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/macro.h"

struct buf {
	char *data;
	size_t length;
	size_t capacity;
};

/* These three append bytes, a string or formatted text. Each may move `buf->data`. */
void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_puts(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF(2);
/* Returns the contents as a string, which is "" while the buffer is empty. */
const char *buf_text(const struct buf *buf);
bool buf_equal(const struct buf *a, const struct buf *b);
