/* Resolves names with the host's resolver, without blocking cordon-door's event loop. */
#pragma once

#include <sys/queue.h>

#include "base/error.h"
#include "sandbox/net/target.h"

enum { RESOLVE_ADDRESS_LIMIT = 16, RESOLVE_THREAD_LIMIT = 64, RESOLVE_CACHE_MS = 5000 };

struct addresses {
	struct address at[RESOLVE_ADDRESS_LIMIT];
	size_t count;
};

/* The caller sets `target`, `done` and `context`. */
struct resolve_request {
	const struct target *target;
	void (*done)(void *context);
	void *context;
	struct addresses found; /* The addresses alternate between families, IPv4 first. */
	const char *problem;	/* The reason, if no address was found. */
	STAILQ_ENTRY(resolve_request) queue;
};

/* Creates the pipe on which threads return their answers. Call it once, before resolve_start(). */
int resolve_init(struct error *err);
/*
 * Starts resolving, and calls `done` exactly once on the event loop's thread, perhaps before
 * returning. `request` must stay valid until then.
 */
void resolve_start(struct resolve_request *request);
