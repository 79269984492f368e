/*
 * A splice buffer holds bytes on their way from one socket to another in cordon-door. It owns
 * storage only while it holds bytes, so an idle connection needs none. Start it zeroed.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

struct splice_buffer {
	struct splice_storage *storage;
	size_t held;
};

/* Reads at most `most` bytes into an empty buffer. Returns as read() does, and never blocks. */
ssize_t splice_buffer_fill(struct splice_buffer *buffer, int from, size_t most);
/*
 * Writes as much as `to` accepts. Returns 0 once the buffer is empty, and otherwise -1 with errno,
 * which is EAGAIN if the socket is full.
 */
int splice_buffer_drain(struct splice_buffer *buffer, int to);
/* Discards the buffer's bytes and releases its storage. It preserves errno. */
void splice_buffer_clear(struct splice_buffer *buffer);
