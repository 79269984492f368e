/*
 * The local side of remote execution: sends a request to other machines and stores the records that
 * they return. Runs in the cordon process that the user started.
 */
#pragma once

#include "fleet/request.h"
#include "fleet/route.h"

enum { CALL_PARALLEL_LIMIT = 16, CALL_OUTPUT_LIMIT = 8 << 20, CALL_ERRORS_LIMIT = 65536 };

#define CALL_NO_ROUTE "cordon has no way to it; give it one with `cordon machine add`"

/* One request to one machine, and its result. */
struct fleet_call {
	const char *machine; /* NULL until Slurm has placed it. */
	struct route route;
	/*
	 * Why there is no `status`, or why the records did not arrive. Set it beforehand to skip
	 * the call.
	 */
	const char *failure;
	int status; /* The remote cordon's exit code, or -1. */
	/* The remote's output, which is untrusted and never NULL. */
	const char *out, *errors;
};

struct fleet_calls {
	struct fleet_call *at;
	size_t count;
};

struct fleet_timeouts {
	int64_t queue_ms; /* The time allowed for Slurm to start the job; 0 for no limit. */
	int64_t work_ms;  /* The time allowed for the remote command; 0 for no limit. */
};

/* Makes the calls, several at once, and records each machine's failure, if any, in the ledger. */
void calls_make(struct fleet_calls *calls, const struct fleet_request *request,
		struct fleet_timeouts timeouts);
/*
 * Makes one call, with no time limit on the command, and connects this process's standard streams,
 * terminal and signals to it. A remote failure is reported in `call->failure`, and only a local one
 * returns -1.
 */
int call_attach(struct fleet_call *call, const struct fleet_request *request, struct error *err);
