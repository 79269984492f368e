/*
 * The interfaces of cordon-injector, which reads the run's requests to some hosts in order to put
 * real credentials into them and to apply --allow-http. The supervisor sends it messages and gets
 * reports, and cordon-door hands it connections. All three come from one installation, so nothing
 * here has a version. A real value travels only in a message, never in arguments or variables.
 */
#pragma once

#include "sandbox/net/target.h"

#define INJECTOR_ARGUMENT "--started-by-cordon"

/* cordon-injector starts with these two unix sockets, and can open nothing else. */
enum injector_fd { INJECTOR_FD_SUPERVISOR = 0, INJECTOR_FD_DOOR = 1 };

enum {
	INJECTOR_MESSAGE_LIMIT = 16 << 20,
	INJECTOR_SITE_LIMIT = 256, /* The most pairs of host and port that one run can name. */
};

enum injector_message_kind {
	/* The supervisor sends these at the start, and INJECTOR_START last. */
	INJECTOR_CREDENTIAL, /* A placeholder. `number` is 1 if the credential can be renewed. */
	INJECTOR_HOST,	     /* These three belong to the credential `index`. */
	INJECTOR_HEADER,
	INJECTOR_PATH,
	INJECTOR_RULE, /* A rule of --allow-http. */
	INJECTOR_START,
	/* cordon-injector answers with its CA's certificate, or with why it cannot start. */
	INJECTOR_AUTHORITY,
	INJECTOR_ERROR,
	/* The supervisor then sends the PEM certificates against which servers are verified. */
	INJECTOR_ROOTS,
	/*
	 * The real value of the credential `index`, with its time of renewal in `number`. It also
	 * answers INJECTOR_EXPIRED and INJECTOR_STALE, with the old value if renewal failed.
	 */
	INJECTOR_VALUE,
};

struct injector_message {
	enum injector_message_kind kind;
	uint32_t index;
	int64_t number;
	const char *text; /* NULL is sent as "". */
};

/* These two block. They return 0, or -1 on an error or at end of file. */
int injector_message_send(int fd, const struct injector_message *message);
int injector_message_receive(int fd, struct injector_message *message);

enum injector_event {
	INJECTOR_REPLACED, /* A request got the credential's real value. */
	INJECTOR_MISSED, /* A request kept its placeholder, though it may have needed the value. */
	INJECTOR_WITHHELD, /* It kept its placeholder because the path is not the credential's. */
	INJECTOR_REJECTED, /* The server answered the real value with 401. */
	INJECTOR_REDACTED, /* The real value was removed from a response. */
	INJECTOR_UNLISTED, /* No rule of --allow-http matched the request. */
	INJECTOR_REFUSED,  /* A request was refused for another reason. */
	INJECTOR_FAILED,   /* TLS failed, or the response was malformed. */
	INJECTOR_EXPIRED,  /* These two ask for a renewal: by the clock, and after a 401. */
	INJECTOR_STALE,
	INJECTOR_TRAFFIC, /* Bytes were exchanged with the server. */
	INJECTOR_EVENT_COUNT,
};

/* After its answer, cordon-injector sends only these. The supervisor trusts no field. */
struct injector_report {
	uint8_t event;
	uint8_t role; /* For INJECTOR_TRAFFIC: that of the hand-over. */
	uint16_t port;
	uint32_t credential; /* Its index, for the events that concern one. */
	uint64_t sent, received;
	char host[TARGET_NAME_LIMIT + 1];
	char method[24];
	char path[256]; /* It has no query. */
	char reason[400];
};

/*
 * cordon-door sends this with two descriptors: the client's socket, then the server's. If the door
 * has read the head of a plain HTTP request, `head_length` bytes follow that stand for it.
 */
struct injector_handover {
	uint8_t role; /* An enum door_role. */
	uint16_t port;
	uint16_t head_length;
	char host[TARGET_NAME_LIMIT + 1];
};
