/*
 * Connects to the first address of a list that answers, without blocking cordon-door's event loop.
 */
#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>

#include "libexec/door/resolve.h"

enum {
	CONNECT_ATTEMPT_MS = 3000, /* The timeout for every address but the last. */
	CONNECT_LAST_MS = 30000,
};

/* The caller sets the members down to `context`, and zeroes the rest. */
struct connector {
	const struct addresses *addresses;
	uint16_t port;
	bool inside; /* Connect inside the run's network namespace. */
	void (*done)(void *context);
	void *context;
	int fd;	    /* The connected socket, which `done` must take over, or -1. */
	int errnum; /* If `fd` is -1, the errno of the first address that failed. */
	size_t tried;
	struct event event;
};

/*
 * Starts connecting, and calls `done` exactly once, perhaps before returning. `connector` must stay
 * valid until then.
 */
void connect_start(struct connector *connector);
