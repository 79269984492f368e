/* Carries bytes both ways between two sockets, for as long as either side has any to send. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

struct relay_side {
	int fd;
	struct buf preamble; /* Written to this side before anything that the other sends. */
};

struct relay_setup {
	struct relay_side inside, outside;
	uint64_t outbound_limit; /* What the inside sends past this many bytes is dropped. */
	bool single_response;	 /* Tell an HTTP client not to use the connection again. */
};

/* Takes the descriptors, and copies the rest. The relay counts in `server` until it ends. */
void relay_start(const struct relay_setup *setup);
