/* Bytes on their way from one socket to another. An empty conduit holds no buffer. Start it zeroed.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

struct conduit {
	struct conduit_buffer *buffer;
	size_t held;
};

/* Reads at most `most` bytes into an empty conduit. Returns as read() does, and never blocks. */
ssize_t conduit_fill(struct conduit *conduit, int from, size_t most);
/* Writes what it can. Returns 0 once the conduit is empty; otherwise -1, with EAGAIN or worse. */
int conduit_drain(struct conduit *conduit, int to);
/* Drops what it holds. */
void conduit_clear(struct conduit *conduit);
