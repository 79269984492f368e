/* Handles each client of cordon-door from accept() until it is refused or passed to a relay. */
#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>

#include "sandbox/net/door_protocol.h"

enum {
	/*
	 * A client has this long to send its whole request head, however slowly the bytes arrive.
	 */
	CONNECTION_HEAD_MS = 10000,
	CONNECTION_UPSTREAM_MS = 60000, /* An upstream proxy has this long to answer CONNECT. */
};

struct connection_listener {
	enum door_role role;
	struct target target; /* The destination, unless the role is DOOR_PROXY. */
	int fd;
	struct event event;
};

/* Accepts clients until the listener's event is deleted. `listener` must stay valid until then. */
void connection_listen(struct connection_listener *listener);
