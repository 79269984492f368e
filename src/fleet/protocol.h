/*
 * The link is the protocol between a local cordon and `cordon serve`, over ssh or srun, and this
 * code runs in both. It carries several byte streams and a few control messages as lines of ASCII.
 * docs/reference/formats.md gives the format. Neither side trusts the other.
 */
#pragma once

#include <poll.h>
#include <stdint.h>

#include "base/error.h"
#include "fleet/queue.h"

/* The first three streams are the remote command's standard input, output and error. */
enum stream_id {
	STREAM_IN,
	STREAM_OUT,
	STREAM_ERRORS,
	STREAM_REQUEST,
	STREAM_EXPORT,
	STREAM_RUNS,
	STREAM_TROUBLE, /* The error, if the remote could not export its records. */
	STREAM_COUNT,
};

enum {
	LINK_FORMAT = 1,
	/* The most bytes of one stream that may be sent and not yet acknowledged. */
	LINK_WINDOW = 1 << 20,
	LINK_SILENCE_MS = 60000,
	LINK_POLL_COUNT = 2 + STREAM_COUNT,
};

enum stream_role {
	ROLE_NONE,
	ROLE_SEND, /* Send the bytes in `held`, or those read from `fd`. */
	ROLE_PASS, /* Write received bytes to `fd`, once it is set. */
	ROLE_KEEP, /* Keep received bytes in `held`, up to `limit`. */
};

struct stream {
	enum stream_role role;
	int fd; /* The link closes it. */
	struct queue held;
	size_t limit;
	/* The bytes that were sent or consumed, and have not been acknowledged yet. */
	size_t credit;
	bool ended;    /* The end of the stream has been sent or received. */
	bool draining; /* The writer has exited, so EAGAIN from `fd` ends the stream. */
	int errnum;    /* The errno of a failed write to `fd`, or 0. */
};

/* A control message is a line with one of these letters and two numbers. */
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
	/* The bytes that came before the greeting, such as a login script's output. */
	size_t noise;
	int64_t received_at, sent_at;

	/* The remaining members hold what the peer has sent. */
	int64_t clock;	       /* The peer's time at the greeting, in seconds. */
	int status;	       /* -1 until the command has ended. */
	unsigned signals;      /* A bit for each of link_signals. */
	int64_t rows, columns; /* A new terminal size, or 0 if there is none. */
};

/*
 * The signals that can be forwarded, ending in 0. A signal is sent as its index in this list,
 * because signal numbers differ between platforms.
 */
extern const int link_signals[];

/*
 * Starts a link and takes ownership of both descriptors. The remote side sends a greeting, and the
 * local side sends nothing until that arrives.
 */
void link_open(struct link *link, int in, int out, bool is_remote);
/* Closes the link's and the streams' descriptors, and frees their queues. */
void link_close(struct link *link);
/* Queues a control message. */
void link_say(struct link *link, enum message message, int first, int second);
/* Fills LINK_POLL_COUNT entries of `fds`, and returns the timeout for poll() in milliseconds. */
int link_poll(struct link *link, struct pollfd *fds);
/*
 * Does the reads and writes that poll() found ready. Sets `link->in` to -1 once the peer has gone.
 * Fails if the peer breaks the protocol.
 */
int link_serve(struct link *link, const struct pollfd *fds, struct error *err);
/* Parses bytes that came from the peer. link_serve() calls this with what it reads. */
int link_feed(struct link *link, const void *bytes, size_t length, struct error *err);
