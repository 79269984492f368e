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

struct conduit_buffer {
	int ends[2];
	bool large;
};

static struct conduit_buffer *spares[LARGE_COUNT];
static size_t spare_count, large_count;

static struct conduit_buffer *borrow(void)
{
	if (spare_count)
		return spares[--spare_count];
	struct conduit_buffer *buffer = malloc(sizeof(*buffer));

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

void conduit_clear(struct conduit *conduit)
{
	struct conduit_buffer *buffer = conduit->buffer;
	const int errnum = errno;

	if (buffer && buffer->large && !conduit->held) {
		spares[spare_count++] = buffer;
	} else if (buffer) {
		large_count -= buffer->large;
		close(buffer->ends[0]);
		close(buffer->ends[1]);
		free(buffer);
	}
	*conduit = (struct conduit){ 0 };
	errno = errnum;
}

ssize_t conduit_fill(struct conduit *conduit, int from, size_t most)
{
	conduit->buffer = borrow();
	if (!conduit->buffer)
		return -1;
	const ssize_t count = splice(from, NULL, conduit->buffer->ends[1], NULL,
				     most < LARGE_SIZE ? most : LARGE_SIZE, SPLICE_F_NONBLOCK);

	if (count > 0)
		conduit->held = (size_t)count;
	else
		conduit_clear(conduit);
	return count;
}

int conduit_drain(struct conduit *conduit, int to)
{
	while (conduit->held) {
		const ssize_t count = splice(conduit->buffer->ends[0], NULL, to, NULL,
					     conduit->held, SPLICE_F_NONBLOCK);

		if (count < 0)
			return -1;
		conduit->held -= (size_t)count;
	}
	conduit_clear(conduit);
	return 0;
}
