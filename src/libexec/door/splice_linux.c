/* splice(2) through a pipe, so that the bytes never enter the door's memory. */
#include "libexec/door/splice.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

/*
 * Flows share a few large pipes, and one keeps a pipe only while its reader is behind. Further
 * pipes are small: they count against an allowance that all of the user's processes share.
 */
enum { LARGE_COUNT = 8, LARGE_SIZE = 1 << 20, SMALL_SIZE = 8192 };

struct splice_storage {
	int ends[2];
	bool large;
};

static struct splice_storage *spares[LARGE_COUNT];
static size_t spare_count, large_count;

static struct splice_storage *borrow(void)
{
	if (spare_count)
		return spares[--spare_count];
	struct splice_storage *buffer = malloc(sizeof(*buffer));

	if (!buffer || pipe2(buffer->ends, O_NONBLOCK | O_CLOEXEC) < 0) {
		free(buffer);
		return NULL;
	}
	buffer->large = large_count < LARGE_COUNT;
	large_count += buffer->large;
	/* A pipe of any size works. */
	(void)fcntl(buffer->ends[0], F_SETPIPE_SZ, buffer->large ? LARGE_SIZE : SMALL_SIZE);
	return buffer;
}

void splice_buffer_clear(struct splice_buffer *buffer_state)
{
	struct splice_storage *buffer = buffer_state->buffer;
	const int errnum = errno;

	if (buffer && buffer->large && !buffer_state->held) {
		spares[spare_count++] = buffer;
	} else if (buffer) {
		large_count -= buffer->large;
		close(buffer->ends[0]);
		close(buffer->ends[1]);
		free(buffer);
	}
	*buffer_state = (struct splice_buffer){ 0 };
	errno = errnum;
}

ssize_t splice_buffer_fill(struct splice_buffer *buffer_state, int from, size_t most)
{
	buffer_state->buffer = borrow();
	if (!buffer_state->buffer)
		return -1;
	const ssize_t count = splice(from, NULL, buffer_state->buffer->ends[1], NULL,
				     most < LARGE_SIZE ? most : LARGE_SIZE, SPLICE_F_NONBLOCK);

	if (count > 0)
		buffer_state->held = (size_t)count;
	else
		splice_buffer_clear(buffer_state);
	return count;
}

int splice_buffer_drain(struct splice_buffer *buffer_state, int to)
{
	while (buffer_state->held) {
		const ssize_t count = splice(buffer_state->buffer->ends[0], NULL, to, NULL,
					     buffer_state->held, SPLICE_F_NONBLOCK);

		if (count < 0)
			return -1;
		buffer_state->held -= (size_t)count;
	}
	splice_buffer_clear(buffer_state);
	return 0;
}
