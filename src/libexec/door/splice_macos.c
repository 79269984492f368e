/* macOS has no splice(2), so the bytes are copied through cordon-door's memory. */
#include "libexec/door/splice.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct splice_storage {
	size_t sent;
	char bytes[65536];
};

/* Most data is forwarded at once, so one spare serves every connection whose receiver keeps up. */
static struct splice_storage *spare;

void splice_buffer_clear(struct splice_buffer *buffer)
{
	const int errnum = errno;

	if (spare)
		free(buffer->storage);
	else
		spare = buffer->storage;
	*buffer = (struct splice_buffer){ 0 };
	errno = errnum;
}

ssize_t splice_buffer_fill(struct splice_buffer *buffer, int from, size_t most)
{
	struct splice_storage *storage = spare ? spare : malloc(sizeof(*storage));

	if (!storage)
		return -1;
	spare = NULL;
	storage->sent = 0;
	buffer->storage = storage;
	const ssize_t count = read(from, storage->bytes,
				   most < sizeof(storage->bytes) ? most : sizeof(storage->bytes));

	if (count > 0)
		buffer->held = (size_t)count;
	else
		splice_buffer_clear(buffer);
	return count;
}

int splice_buffer_drain(struct splice_buffer *buffer, int to)
{
	while (buffer->held) {
		struct splice_storage *storage = buffer->storage;
		const ssize_t count = write(to, storage->bytes + storage->sent, buffer->held);

		if (count < 0)
			return -1;
		storage->sent += (size_t)count;
		buffer->held -= (size_t)count;
	}
	splice_buffer_clear(buffer);
	return 0;
}
