/*
 * Copies bytes both ways between two sockets in cordon-door, until neither side has more to send.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "libexec/door/server.h"

struct relay_side {
	int fd;
	/* These bytes are written to this side before any that the other side sends. */
	struct buf preamble;
};

struct relay_setup {
	struct relay_side inside, outside;
	enum door_role role; /* The client is outside for DOOR_PUBLISH, and otherwise inside. */
	struct target target;
	/* Anything that the inside sends beyond this many bytes is dropped. */
	uint64_t outbound_limit;
	bool single_response; /* Tell an HTTP client not to use the connection again. */
};

/*
 * Starts a relay, which takes over both descriptors and copies the rest of `setup`. It counts
 * towards `server.connections` until it ends, and then frees itself.
 */
void relay_start(const struct relay_setup *setup);
/*
 * Resets one relay whose client has ended its stream and whose server is silent, to make room.
 * Returns false if there is none.
 */
bool relay_reclaim(void);
