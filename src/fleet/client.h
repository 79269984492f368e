/* The near side: sending an errand to machines, and bringing their records home. */
#pragma once

#include "fleet/request.h"
#include "fleet/route.h"

enum { CALL_PARALLEL_LIMIT = 16, CALL_OUTPUT_LIMIT = 8 << 20, CALL_ERRORS_LIMIT = 65536 };

#define CALL_NO_ROUTE "cordon has no way to it; give it one with `cordon machine add`"

struct fleet_call {
	const char *machine; /* NULL until Slurm has placed it. */
	struct route route;
	/* Why there is no `status`, or why the records did not come. Set it to skip the call. */
	const char *failure;
	int status;		  /* The far cordon's exit code, or -1. */
	const char *out, *errors; /* What it printed: untrusted, and never NULL. */
};

struct fleet_calls {
	struct fleet_call *at;
	size_t count;
};

struct fleet_timeouts {
	int64_t queue_ms; /* For Slurm to start the job. 0 is no limit, here and next. */
	int64_t work_ms;
};

/* Makes each call, several at once, and records in the ledger how each machine fared. */
void calls_make(struct fleet_calls *calls, const struct fleet_request *request,
		struct fleet_timeouts timeouts);
/* One call that has this process's streams, terminal and signals, for as long as it takes. */
int call_attach(struct fleet_call *call, const struct fleet_request *request, struct error *err);
