/*
 * The supervisor's handling of the command's standard streams. It either captures them or passes
 * the caller's on. When root starts the run, it also makes them usable by the command's host uid.
 */
#pragma once

#include <sys/stat.h>

#include "sandbox/run/run.h"

enum { STREAMS_POLL_LIMIT = 4 };

/* The start and the end of a captured stream. `total` counts every byte that was written. */
struct excerpt {
	char head[RUN_CAPTURE_LIMIT / 2], ring[RUN_CAPTURE_LIMIT / 2];
	size_t total;
};

struct streams {
	int theirs[3]; /* The streams for init to install; -1 keeps the caller's. */
	/* The readers of standard output and standard error, then those of struct run_io. */
	struct fd_reader readers[STREAMS_POLL_LIMIT];
	struct excerpt *excerpts;
	int files[2]; /* Where relayed output goes; -1 after a failed write. */
	/* The original status of each terminal that was given to the host uid. */
	struct stat terminals[3];
};

/*
 * Prepares the streams that `io` asks for. Refuses an inherited stream that is a directory, because
 * openat() on it would reach files outside the boundary.
 */
int streams_open(struct streams *streams, const struct plan *plan, const struct run_io *io,
		 struct error *err);
/* Closes `theirs`. Call it once init has inherited them. */
void streams_handed_over(struct streams *streams);
/* Fills `fds` with the descriptors to poll. */
void streams_poll(const struct streams *streams, struct pollfd fds[STREAMS_POLL_LIMIT]);
/* Reads each descriptor that poll() found ready in `fds`, and passes the bytes to its reader. */
void streams_serve(struct streams *streams, const struct pollfd fds[STREAMS_POLL_LIMIT]);
/* Drains the pipes, puts captured output in `result`, and gives terminals back to their owners. */
void streams_close(struct streams *streams, struct run_result *result);
