/* Bytes on their way from one socket to another. An empty conduit holds no buffer. Start it zeroed.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

struct splice_buffer {
	struct splice_storage *buffer;
	size_t held;
};

/* Reads at most `most` bytes into an empty conduit. Returns as read() does, and never blocks. */
ssize_t splice_buffer_fill(struct splice_buffer *buffer_state, int from, size_t most);
/* Writes what it can. Returns 0 once the conduit is empty; otherwise -1, with EAGAIN or worse. */
int splice_buffer_drain(struct splice_buffer *buffer_state, int to);
/* Drops what it holds. */
void splice_buffer_clear(struct splice_buffer *buffer_state);
