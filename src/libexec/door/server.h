/* What the parts of cordon-door share. It has one event loop, and lives as long as one run. */
#pragma once

#include <event2/event.h>

#include "sandbox/net/allowlist.h"
#include "sandbox/net/door_protocol.h"
#include "sandbox/net/upstream.h"

enum { SERVER_CONNECTION_LIMIT = 4096 };

struct door_server {
	struct event_base *base;
	struct allow_list rules;
	struct upstream upstream;
	const char *authorization; /* What proxy clients must present, or NULL. */
	size_t connections, connection_limit;
	size_t unflushed; /* Connections that may still hold bytes that the run sent. */
};

extern struct door_server server;

/* Tells the supervisor before the client can learn of it. The last three may be NULL. */
void server_report(enum door_decision decision, enum door_role role, const struct target *target,
		   const struct address *address, const char *reason);
/* A non-blocking TCP socket of the run's namespace, or -1. */
int server_socket_inside(int family);
/* Arms `event` for one wait, with no timeout if `timeout_ms` is negative. */
void server_wait(struct event *event, int fd, short what, int timeout_ms,
		 event_callback_fn callback, void *context);
/* Closes a socket so that its peer sees a reset, not a clean end. */
void server_reset(int *fd);
/* Zeroed memory, for free(). Running out ends the door. */
void *server_alloc(size_t size) MEM_NEVER_NULL;
