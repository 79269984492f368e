/* Jobs in forked workers, which die with their parent. */
#pragma once

#include "measure/measure.h"

enum { POOL_WORKER_LIMIT = 64 };

struct measure_job {
	const char *title; /* For base/progress.h. */
	/* Runs in the worker. What it leaves in the job's `cell` comes back, and nothing else. */
	int (*work)(struct measure_job *job, struct error *err);
	struct cell cell;
	const struct subject *subject;
	const struct measure_options *options;
	struct boundary control;
};

struct measure_jobs {
	struct measure_job *at;
	size_t count;
};

/* Runs `width` at once, or with 0 one a processor. After a failure it starts no more. */
int pool_run(struct measure_jobs *jobs, int64_t width, struct error *err);
