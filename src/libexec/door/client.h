/*
 * The state of one client of cordon-door, from accept() until it is refused or passed to a relay.
 * connection.c reads its request, route.c decides and connects, and reply.c answers a failure.
 */
#pragma once

#include <sys/queue.h>

#include "libexec/door/connect.h"
#include "libexec/door/http.h"
#include "libexec/door/own.h"
#include "libexec/door/server.h"

/* Holds as much of an HTTP head as has arrived, and nothing that follows it. */
struct head_buffer {
	char *bytes;
	size_t length;
};

struct connection {
	enum door_role role;
	int client;
	struct event event;
	int64_t deadline;
	/* These hold the client's request and the upstream proxy's response. */
	struct head_buffer from_client, from_proxy;
	/* For a role other than DOOR_PROXY, this is a CONNECT to the listener's target. */
	struct http_request request;
	const struct upstream_proxy *proxy;
	struct resolve_request lookup;
	struct connector connector;
	enum own_kind own; /* It is set while the door connects to the run's own server. */
	bool idle;
	TAILQ_ENTRY(connection) idle_list;
};

enum head_state { HEAD_INCOMPLETE, HEAD_COMPLETE, HEAD_TOO_LONG, HEAD_CLOSED };

/* Marks a connection as one that only waits for its client, or as no longer waiting. */
void client_set_idle(struct connection *connection, bool idle);
/* The connection that has been idle for longest, or NULL. */
struct connection *client_oldest_idle(void);
/* Closes the sockets that the connection still holds, and frees it. */
void client_end(struct connection *connection);
/* Calls `callback` when `fd` is readable, or at the connection's deadline. */
void client_wait(struct connection *connection, int fd, event_callback_fn callback);
/* Reads once from `fd`, and says whether `buffer` now holds a whole HTTP head. */
enum head_state client_read_head(struct head_buffer *buffer, int fd);
