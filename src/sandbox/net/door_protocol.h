/*
 * The interface between the supervisor and cordon-door (the egress proxy). Both always come from
 * one installation, so the interface has no version.
 *
 * Each argument of cordon-door is "allow=RULE", or "ROLE=TARGET" to describe the next listening
 * descriptor. Its environment holds the caller's proxy variables, and DOOR_KEY_VARIABLE if clients
 * must present that USER:PASSWORD.
 *
 * "own=" says that the run has a network namespace of its own, and "own=NAME,ADDRESS" adds that
 * /etc/hosts gives NAME this loopback address. "run=ID" names the run, for the door's messages.
 *
 * "inspect=HOST:PORT" says to hand that target's connections to cordon-injector. "limit=HOST:PORT"
 * says the same of a target that --allow-http limits.
 */
#pragma once

#include "sandbox/net/target.h"

#define DOOR_KEY_VARIABLE "CORDON_DOOR_KEY"
/* The reason of a refusal for which the host itself needs a rule. */
#define DOOR_NOT_LISTED "is not on the allow-list"
/* The reason of a failure in which a tunnel was ended to make room for a new client. */
#define DOOR_RECLAIMED                                                                             \
	"the network proxy was full, and dropped a connection that the client had closed and the " \
	"server had not"

/* cordon-door starts with these descriptors. Listeners follow on from DOOR_FD_LISTENERS. */
enum door_fd {
	/* This socket carries each struct door_request. End of file means that the run is over. */
	DOOR_FD_REQUESTS = 0,
	DOOR_FD_REPORTS = 1,
	DOOR_FD_SOCKETS = 3,  /* It supplies sockets of the run's namespace: see door_open(). */
	DOOR_FD_INJECTOR = 4, /* It leads to cordon-injector, if the run has one. */
	DOOR_FD_LISTENERS = 5,
};

/* After the run ends, the door has this long to deliver the bytes that the run already sent. */
enum { DOOR_FLUSH_MS = 1000 };

/* A role says what kind of listener a client connected to. */
enum door_role {
	DOOR_PROXY,
	DOOR_DNS,
	DOOR_DIRECT,  /* The listener is in the run's namespace and leads to one target. */
	DOOR_PUBLISH, /* The listener is on the host and leads to a port inside the run. */
	DOOR_ROLE_COUNT,
};

/* Each role's name in arguments and in the journal, followed by NULL. */
extern const char *const door_role_names[];

enum door_decision {
	DOOR_ALLOWED,
	DOOR_REFUSED,
	DOOR_FAILED,  /* The connection failed for a reason other than the allow-list. */
	DOOR_BROKEN,  /* The door itself could not start. */
	DOOR_TRAFFIC, /* This is no decision: an allowed connection has moved bytes. */
	DOOR_DECISION_COUNT,
};

/*
 * cordon-door sends a report for each decision. A report fits in PIPE_BUF, so that its write is
 * atomic. The supervisor treats every field as untrusted.
 */
struct door_report {
	uint8_t decision;
	uint8_t role;
	uint16_t port;
	char host[TARGET_NAME_LIMIT + 1]; /* It is "" if the request named no host. */
	struct address_text address;	  /* The address that the host resolved to, or "". */
	char reason[160];
	uint64_t sent, received; /* For DOOR_TRAFFIC: the run's bytes since the last report. */
};

/*
 * The supervisor widens a live run by sending further "allow=" arguments, or a listener's argument
 * with its descriptor. With one of the two texts below it asks for a socket of the run's namespace.
 * The door answers each request with one byte, which is 1 for success, and with any such socket.
 */
struct door_request {
	char argument[sizeof("publish=*.") + sizeof(struct target_text)];
};

#define DOOR_REQUEST_SOCKET_V4 "socket=4"
#define DOOR_REQUEST_SOCKET_V6 "socket=6"
