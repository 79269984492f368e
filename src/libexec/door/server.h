/*
 * The state and helpers that the parts of cordon-door (the egress proxy) share. The process has one
 * event loop, and serves a single run.
 */
#pragma once

#include <event2/event.h>

#include "sandbox/net/allowlist.h"
#include "sandbox/net/door_protocol.h"
#include "sandbox/net/upstream.h"

enum { SERVER_CONNECTION_LIMIT = 4096 };

struct door_server {
	struct event_base *base;
	const char *run; /* The run's id. */
	struct allow_list rules;
	struct upstream upstream;
	/* The Proxy-Authorization value that clients must present, or NULL. */
	const char *authorization;
	size_t connections, connection_limit;
	/* The number of connections that may still hold bytes that the run sent. */
	size_t unflushed;
};

extern struct door_server server;

/*
 * Reports a decision to the supervisor, and exits if it cannot. Call it before the client can learn
 * of the decision. The last three arguments may be NULL.
 */
void server_report(enum door_decision decision, enum door_role role, const struct target *target,
		   const struct address *address, const char *reason);
/* Sends any other report likewise. */
void server_send_report(const struct door_report *report);
/* Returns a new non-blocking TCP socket of the run's network namespace, or -1 with errno. */
int server_socket_inside(int family);
/*
 * Sets `event` to wait for libevent's `what` on `fd`, replacing any wait that it had. A negative
 * `timeout_ms` means no timeout. The process exits if libevent fails.
 */
void server_wait(struct event *event, int fd, short what, int timeout_ms,
		 event_callback_fn callback, void *context);
/* Closes a socket so that its peer sees a reset, not a clean end. */
void server_reset(int *fd);
/* Returns zeroed memory that the caller must free(). The process exits if memory runs out. */
void *server_alloc(size_t size) MEM_NEVER_NULL;
