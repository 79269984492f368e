/*
 * What passes between the supervisor and cordon-door, which always come from one installation.
 *
 * Each argument is "allow=RULE", or "ROLE=TARGET" for the next listener. The environment holds the
 * caller's proxy variables, and DOOR_KEY_VARIABLE if clients must present it.
 */
#pragma once

#include "sandbox/net/target.h"

#define DOOR_KEY_VARIABLE "CORDON_DOOR_KEY"

enum door_fd {
	DOOR_FD_PARENT_PIPE = 0, /* Its end of file says that the run is over. */
	DOOR_FD_REPORTS = 1,
	DOOR_FD_SOCKETS = 3, /* See door_open(). */
	DOOR_FD_LISTENERS = 4,
};

/* How long bytes that the run sent before it ended may take to leave. */
enum { DOOR_FLUSH_MS = 1000 };

/* How a client came to the door. */
enum door_role {
	DOOR_PROXY,
	DOOR_DNS,
	DOOR_DIRECT,  /* At an address in the run's namespace that stands for one target. */
	DOOR_PUBLISH, /* From the host, for a port in the run's namespace. */
	DOOR_ROLE_COUNT,
};

extern const char *const door_role_names[];

enum door_decision {
	DOOR_ALLOWED,
	DOOR_REFUSED,
	DOOR_FAILED, /* No rule was in the way. */
	DOOR_BROKEN, /* The door itself could not start. */
	DOOR_DECISION_COUNT,
};

/* Small enough for one atomic write to a pipe. The supervisor trusts none of it. */
struct door_report {
	uint8_t decision;
	uint8_t role;
	uint16_t port;
	char host[TARGET_NAME_LIMIT + 1]; /* "" if the request named none. */
	struct address_text address;	  /* What the host led to, or "". */
	char reason[160];
};
