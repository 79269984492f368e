/* Sends and receives messages, in the supervisor and in cordon-injector. */
#include "sandbox/net/injector_protocol.h"

#include <string.h>

#include "base/fd.h"
#include "base/mem.h"

struct header {
	uint32_t kind, index;
	int64_t number;
	uint64_t length;
};

int injector_message_send(int fd, const struct injector_message *message)
{
	const struct header header = { message->kind, message->index, message->number,
				       message->text ? strlen(message->text) : 0 };

	if (fd_send(fd, &header, sizeof(header), NULL) < 0)
		return -1;
	return header.length ? fd_send(fd, message->text, (size_t)header.length, NULL) : 0;
}

int injector_message_receive(int fd, struct injector_message *message)
{
	struct header header;

	if (fd_read_all(fd, &header, sizeof(header)) != sizeof(header) ||
	    header.kind > INJECTOR_VALUE || header.length > INJECTOR_MESSAGE_LIMIT)
		return -1;
	char *text = mem_alloc((size_t)header.length + 1);

	*message = (struct injector_message){ (enum injector_message_kind)header.kind, header.index,
					      header.number, text };
	return fd_read_all(fd, text, (size_t)header.length) == (ssize_t)header.length ? 0 : -1;
}
