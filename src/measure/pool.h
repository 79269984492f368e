/*
 * Runs jobs in measurement workers: children that the cordon process forks, and that die with it.
 */
#pragma once

#include "measure/measure.h"

enum { POOL_WORKER_LIMIT = 64 };

struct measure_job {
	const char *title; /* The name shown in the progress line. */
	/* Runs in the worker. Only the job's `cell`, or the error, is sent back to the parent. */
	int (*work)(struct measure_job *job, struct error *err);
	struct cell cell;
	const struct subject *subject;
	const struct measure_options *options;
	struct boundary control;
	bool is_cell; /* The job finishes a cell. Progress counts these alone. */
	/* The job that must be done before this one starts, counted from 1; or 0. */
	size_t after;
	/* The pool sets these. In a worker, `earlier` is the finished cell of the job `after`. */
	enum { JOB_WAITING, JOB_RUNNING, JOB_DONE } state;
	const struct cell *earlier;
};

struct measure_jobs {
	struct measure_job *at;
	size_t count;
};

/*
 * Runs `width` jobs at once, or one per processor for 0, and always starts the first job that is
 * ready. After a failure it starts no more.
 */
int pool_run(struct measure_jobs *jobs, int64_t width, struct error *err);
