/* On Linux the buffer is a pipe filled by splice(2), so bytes never enter cordon-door's memory. */
#include "libexec/door/splice.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

/*
 * All connections share a few large pipes, and keep one only while their receiver is behind.
 * Further pipes are small, because pipe memory counts against a limit that all of the user's
 * processes share (fs.pipe-user-pages-soft).
 */
enum { LARGE_COUNT = 8, LARGE_SIZE = 1 << 20, SMALL_SIZE = 8192 };

struct splice_storage {
	int ends[2];
	bool large;
};

static struct splice_storage *spares[LARGE_COUNT];
static size_t spare_count, large_count;

static struct splice_storage *acquire_storage(void)
{
	if (spare_count)
		return spares[--spare_count];
	struct splice_storage *storage = malloc(sizeof(*storage));

	if (!storage || pipe2(storage->ends, O_NONBLOCK | O_CLOEXEC) < 0) {
		free(storage);
		return NULL;
	}
	storage->large = large_count < LARGE_COUNT;
	large_count += storage->large;
	/* A failure is ignored, because a pipe of any size works. */
	(void)fcntl(storage->ends[0], F_SETPIPE_SZ, storage->large ? LARGE_SIZE : SMALL_SIZE);
	return storage;
}

void splice_buffer_clear(struct splice_buffer *buffer)
{
	struct splice_storage *storage = buffer->storage;
	const int errnum = errno;

	/* Only an empty pipe is reused, so that no bytes pass to another connection. */
	if (storage && storage->large && !buffer->held) {
		spares[spare_count++] = storage;
	} else if (storage) {
		large_count -= storage->large;
		close(storage->ends[0]);
		close(storage->ends[1]);
		free(storage);
	}
	*buffer = (struct splice_buffer){ 0 };
	errno = errnum;
}

ssize_t splice_buffer_fill(struct splice_buffer *buffer, int from, size_t most)
{
	buffer->storage = acquire_storage();
	if (!buffer->storage)
		return -1;
	const ssize_t count = splice(from, NULL, buffer->storage->ends[1], NULL,
				     most < LARGE_SIZE ? most : LARGE_SIZE, SPLICE_F_NONBLOCK);

	if (count > 0)
		buffer->held = (size_t)count;
	else
		splice_buffer_clear(buffer);
	return count;
}

int splice_buffer_drain(struct splice_buffer *buffer, int to)
{
	while (buffer->held) {
		const ssize_t count = splice(buffer->storage->ends[0], NULL, to, NULL, buffer->held,
					     SPLICE_F_NONBLOCK);

		if (count < 0)
			return -1;
		buffer->held -= (size_t)count;
	}
	splice_buffer_clear(buffer);
	return 0;
}
