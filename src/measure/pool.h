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
	bool is_cell;  /* The job finishes a cell. Progress counts these alone. */
	bool may_idle; /* It may do nothing but wait for a deadline. */
	/* Where a cell's turn leaves its home for the read-only seat test, or NULL. */
	const char *seat;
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
 * Runs `width` jobs at once, or for 0 one more than there are processors. Jobs start in their
 * order once they are ready, except that those that may idle start early. After a failure it starts
 * no more.
 */
int pool_run(struct measure_jobs *jobs, int64_t width, struct error *err);
