/* There is no splice(2), so the bytes pass through the door's memory. */
#include "libexec/door/splice.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct conduit_buffer {
	size_t sent;
	char bytes[65536];
};

/* Most reads are written on at once, so one buffer serves every flow whose reader keeps up. */
static struct conduit_buffer *spare;

void conduit_clear(struct conduit *conduit)
{
	const int errnum = errno;

	if (spare)
		free(conduit->buffer);
	else
		spare = conduit->buffer;
	*conduit = (struct conduit){ 0 };
	errno = errnum;
}

ssize_t conduit_fill(struct conduit *conduit, int from, size_t most)
{
	struct conduit_buffer *buffer = spare ? spare : malloc(sizeof(*buffer));

	if (!buffer)
		return -1;
	spare = NULL;
	buffer->sent = 0;
	conduit->buffer = buffer;
	const ssize_t count = read(from, buffer->bytes,
				   most < sizeof(buffer->bytes) ? most : sizeof(buffer->bytes));

	if (count > 0)
		conduit->held = (size_t)count;
	else
		conduit_clear(conduit);
	return count;
}

int conduit_drain(struct conduit *conduit, int to)
{
	while (conduit->held) {
		struct conduit_buffer *buffer = conduit->buffer;
		const ssize_t count = write(to, buffer->bytes + buffer->sent, conduit->held);

		if (count < 0)
			return -1;
		buffer->sent += (size_t)count;
		conduit->held -= (size_t)count;
	}
	conduit_clear(conduit);
	return 0;
}
