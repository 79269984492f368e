/* The request that the local cordon sends to `cordon serve` on STREAM_REQUEST. */
#pragma once

#include <stdint.h>

#include "base/strv.h"
#include "fleet/queue.h"

enum { FLEET_REQUEST_SIZE_LIMIT = 4 << 20 };

struct fleet_request {
	/* The remote cordon's arguments. With none, it only sends its records. */
	struct strv arguments;
	const char *workdir; /* An absolute path, or one relative to the remote home. */
	bool insist;	     /* Fail if `workdir` cannot be entered, instead of choosing another. */
	/* The value of TERM if standard input and output are to be a terminal, or else NULL. */
	const char *terminal;
	bool errors_on_terminal;
	int64_t since; /* Journals are wanted from this second on the remote's clock. */
};

/* Appends the encoded request to `out`. */
void fleet_request_write(const struct fleet_request *request, struct queue *out);
/* Decodes a request. It cannot fail: missing fields are zero, and unknown ones are ignored. */
struct fleet_request fleet_request_read(const struct queue *in);
