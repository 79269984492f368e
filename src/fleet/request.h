/* What one cordon asks of another, as it travels on STREAM_REQUEST. */
#pragma once

#include <stdint.h>

#include "base/strv.h"
#include "fleet/queue.h"

enum { FLEET_REQUEST_SIZE_LIMIT = 4 << 20 };

struct fleet_request {
	struct strv arguments; /* For the far cordon. With none, it only sends its records. */
	const char *workdir;   /* Absolute, or from the far home. */
	bool insist;	       /* No other directory will do. */
	/* TERM, if standard input and output are to be a terminal. */
	const char *terminal;
	bool errors_on_terminal;
	int64_t since; /* Journals are wanted from this second of the far clock. */
};

void fleet_request_write(const struct fleet_request *request, struct queue *out);
/* What is missing or unknown is passed over. */
struct fleet_request fleet_request_read(const struct queue *in);
