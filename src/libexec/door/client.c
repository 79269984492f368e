/* Keeps the state of each client, in cordon-door. */
#include "libexec/door/client.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"

/* These connections are only waiting for their client, oldest first. */
static TAILQ_HEAD(, connection) idle_list = TAILQ_HEAD_INITIALIZER(idle_list);

void client_set_idle(struct connection *connection, bool idle)
{
	if (connection->idle)
		TAILQ_REMOVE(&idle_list, connection, idle_list);
	if (idle)
		TAILQ_INSERT_TAIL(&idle_list, connection, idle_list);
	connection->idle = idle;
}

struct connection *client_oldest_idle(void)
{
	return TAILQ_FIRST(&idle_list);
}

void client_end(struct connection *connection)
{
	client_set_idle(connection, false);
	if (event_initialized(&connection->event))
		event_del(&connection->event);
	fd_close(&connection->client);
	fd_close(&connection->connector.fd);
	server.connections--;
	server.unflushed -= connection->role == DOOR_DIRECT;
	free(connection->from_client.bytes);
	free(connection->from_proxy.bytes);
	free(connection);
}

void client_wait(struct connection *connection, int fd, event_callback_fn callback)
{
	server_wait(&connection->event, fd, EV_READ, clock_until(connection->deadline), callback,
		    connection);
}

/*
 * The bytes are peeked at first, so that whatever follows the head stays in the socket for the
 * process that takes the socket over.
 */
enum head_state client_read_head(struct head_buffer *buffer, int fd)
{
	char chunk[HTTP_HEAD_LIMIT];
	const ssize_t count = recv(fd, chunk, sizeof(chunk) - buffer->length, MSG_PEEK);

	if (count <= 0)
		return count < 0 && errno == EAGAIN ? HEAD_INCOMPLETE : HEAD_CLOSED;
	char *bytes = realloc(buffer->bytes, buffer->length + (size_t)count);

	if (!bytes)
		return HEAD_CLOSED;
	memcpy(bytes + buffer->length, chunk, (size_t)count);
	buffer->bytes = bytes;
	const size_t head = http_head_length(bytes, buffer->length + (size_t)count);
	const size_t taken = head ? head - buffer->length : (size_t)count;

	if (read(fd, chunk, taken) != (ssize_t)taken)
		return HEAD_CLOSED;
	buffer->length += taken;
	if (head)
		return HEAD_COMPLETE;
	return buffer->length == sizeof(chunk) ? HEAD_TOO_LONG : HEAD_INCOMPLETE;
}
