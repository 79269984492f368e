/* The command's standard streams: captured, or made usable by root's stand-in. */
#pragma once

#include <sys/stat.h>

#include "sandbox/run/run.h"

enum { STREAMS_POLL_LIMIT = 4 };

/* The two ends of a long output. */
struct excerpt {
	char head[RUN_CAPTURE_LIMIT / 2], ring[RUN_CAPTURE_LIMIT / 2];
	size_t total;
};

struct streams {
	int theirs[3]; /* For the keeper; -1 leaves the caller's own. */
	struct fd_reader readers[STREAMS_POLL_LIMIT]; /* Output, errors, then the caller's. */
	struct excerpt *excerpts;
	int files[2];		  /* Where relayed output goes. */
	struct stat terminals[3]; /* As they were, if the stand-in was made their owner. */
};

int streams_open(struct streams *streams, const struct plan *plan, const struct run_io *io,
		 struct error *err);
/* Closes `theirs`, once the keeper has them. */
void streams_handed_over(struct streams *streams);
void streams_poll(const struct streams *streams, struct pollfd fds[STREAMS_POLL_LIMIT]);
void streams_serve(struct streams *streams, const struct pollfd fds[STREAMS_POLL_LIMIT]);
/* Reads what is left, and fills in the result's output. */
void streams_close(struct streams *streams, struct run_result *result);
