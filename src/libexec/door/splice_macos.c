/* There is no splice(2), so the bytes pass through the door's memory. */
#include "libexec/door/splice.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct splice_storage {
	size_t sent;
	char bytes[65536];
};

/* Most reads are written on at once, so one buffer serves every flow whose reader keeps up. */
static struct splice_storage *spare;

void splice_buffer_clear(struct splice_buffer *buffer_state)
{
	const int errnum = errno;

	if (spare)
		free(buffer_state->buffer);
	else
		spare = buffer_state->buffer;
	*buffer_state = (struct splice_buffer){ 0 };
	errno = errnum;
}

ssize_t splice_buffer_fill(struct splice_buffer *buffer_state, int from, size_t most)
{
	struct splice_storage *buffer = spare ? spare : malloc(sizeof(*buffer));

	if (!buffer)
		return -1;
	spare = NULL;
	buffer->sent = 0;
	buffer_state->buffer = buffer;
	const ssize_t count = read(from, buffer->bytes,
				   most < sizeof(buffer->bytes) ? most : sizeof(buffer->bytes));

	if (count > 0)
		buffer_state->held = (size_t)count;
	else
		splice_buffer_clear(buffer_state);
	return count;
}

int splice_buffer_drain(struct splice_buffer *buffer_state, int to)
{
	while (buffer_state->held) {
		struct splice_storage *buffer = buffer_state->buffer;
		const ssize_t count = write(to, buffer->bytes + buffer->sent, buffer_state->held);

		if (count < 0)
			return -1;
		buffer->sent += (size_t)count;
		buffer_state->held -= (size_t)count;
	}
	splice_buffer_clear(buffer_state);
	return 0;
}
