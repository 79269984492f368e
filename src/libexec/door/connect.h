/* Connects to the first of some addresses that answers. */
#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>

#include "libexec/door/resolve.h"

enum {
	DIAL_ATTEMPT_MS = 3000, /* For an address that has others after it. */
	DIAL_LAST_MS = 30000,
};

struct dial {
	const struct addresses *addresses;
	uint16_t port;
	bool inside; /* Dial in the run's namespace. */
	void (*done)(void *context);
	void *context;
	int fd;	    /* For `done` to take: the connected socket, or -1 */
	int errnum; /* with the most telling of the failures. */
	size_t tried;
	struct event event;
};

/* Calls `done` once, perhaps before it returns. `dial` must last until then. */
void dial_start(struct dial *dial);
