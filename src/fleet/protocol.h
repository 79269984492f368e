/*
 * What two cordons say to each other, over ssh or srun: several streams of bytes, and a few
 * messages, as lines of ASCII. docs/fleet.md gives the format. Neither side trusts the other.
 */
#pragma once

#include <poll.h>
#include <stdint.h>

#include "base/error.h"
#include "fleet/queue.h"

/* The first three are the command's. */
enum stream_id {
	STREAM_IN,
	STREAM_OUT,
	STREAM_ERRORS,
	STREAM_REQUEST,
	STREAM_EXPORT,
	STREAM_RUNS,
	STREAM_TROUBLE, /* Why the two before it are empty. */
	STREAM_COUNT,
};

enum {
	LINK_FORMAT = 1,
	LINK_WINDOW = 1 << 20, /* Of a stream: sent, and not yet taken by its reader. */
	LINK_SILENCE_MS = 60000,
	LINK_POLL_COUNT = 2 + STREAM_COUNT,
};

enum stream_role {
	ROLE_NONE,
	ROLE_SEND, /* What is in `held`, or what `fd` gives. */
	ROLE_PASS, /* To `fd`, once it has one. */
	ROLE_KEEP, /* In `held`, up to `limit` bytes. */
};

struct stream {
	enum stream_role role;
	int fd; /* The link closes it. */
	struct queue held;
	size_t limit;
	size_t credit; /* Sending: bytes not yet acknowledged. Receiving: those still to be. */
	bool ended;    /* Its last byte has been sent, or has come. */
	bool draining; /* Its writer is gone, so a pause is the end. */
	int errnum;    /* Why `fd` took no more. */
};

/* The letter that starts a line of numbers. */
enum message {
	MESSAGE_TAKEN = 'a',
	MESSAGE_CLOSED = 'c',
	MESSAGE_SIGNAL = 's',
	MESSAGE_SIZE = 'w',
	MESSAGE_EXIT = 'x',
};

struct link {
	int in, out;
	struct queue received, sending;
	struct stream streams[STREAM_COUNT];
	bool greeted;
	size_t noise; /* Bytes before the greeting, as a login script prints. */
	int64_t heard_at, spoke_at;

	/* What the other side has said. */
	int64_t clock;	       /* Its time at the greeting, in seconds. */
	int status;	       /* -1 until the command has ended. */
	unsigned signals;      /* A bit for each of link_signals. */
	int64_t rows, columns; /* 0 for no news. */
};

/* Those that travel, by index: their numbers differ between platforms. Ends in 0. */
extern const int link_signals[];

/* Takes both descriptors. The far side greets, and the near side says nothing until then. */
void link_open(struct link *link, int in, int out, bool far);
void link_close(struct link *link);
void link_say(struct link *link, enum message message, int first, int second);
/* Fills LINK_POLL_COUNT entries, and returns the longest that poll() may wait. */
int link_poll(struct link *link, struct pollfd *fds);
/* Moves what is ready. `in` is -1 once the other side has gone. Fails on what breaks the format. */
int link_serve(struct link *link, const struct pollfd *fds, struct error *err);
/* The reading half of that, for bytes that came from the other side. */
int link_feed(struct link *link, const void *bytes, size_t length, struct error *err);
