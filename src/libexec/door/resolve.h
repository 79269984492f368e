/* The host's resolver, kept off the event loop. */
#pragma once

#include <sys/queue.h>

#include "base/error.h"
#include "sandbox/net/target.h"

enum { LOOKUP_ADDRESS_LIMIT = 16, LOOKUP_THREAD_LIMIT = 64, LOOKUP_CACHE_MS = 5000 };

struct addresses {
	struct address at[LOOKUP_ADDRESS_LIMIT];
	size_t count;
};

struct lookup {
	const struct target *target;
	void (*done)(void *context);
	void *context;
	struct addresses found; /* IPv4 first, then the families in turn. */
	const char *problem;	/* If none was found. */
	STAILQ_ENTRY(lookup) queue;
};

int lookup_init(struct error *err);
/* Calls `done` once, perhaps before it returns. `lookup` must last until then. */
void lookup_start(struct lookup *lookup);
