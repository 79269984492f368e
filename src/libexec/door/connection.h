/* One client, from accept() until it is turned away or handed to a relay. */
#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>

#include "sandbox/net/door_protocol.h"

enum {
	CONNECTION_HEAD_MS = 10000,	/* For a client's whole head, however it trickles in. */
	CONNECTION_UPSTREAM_MS = 60000, /* For a chained proxy's answer. */
};

struct connection_listener {
	enum door_role role;
	struct target target; /* Unless the role is DOOR_PROXY. */
	int fd;
	struct event event;
};

/* Accepts clients until the listener's event is deleted. */
void connection_listen(struct connection_listener *listener);
