/*
 * Adds to a measurement's cells the controls and read-only seat tests that they need, and has the
 * pool run them all. The functions run in the cordon process.
 */
#pragma once

#include "measure/pool.h"

/* Returns a job's name for the progress line, such as "codex control, its sandbox on". */
const char *queue_title(const struct subject *subject, const char *what);
/* Returns the first of `jobs` that measures the same program as `like`, or NULL. */
const struct measure_job *queue_find_program(const struct measure_jobs *jobs,
					     const struct measure_job *like);
/*
 * Copies the answer of a read-only seat test from `other`, if `cell` has none. It depends only on
 * the vendor's files, so cells can share it.
 */
void queue_inherit_seat(struct cell *cell, const struct cell *other);
/* Measures the cell of each of `jobs`. Every job that ran is appended to `all`, with its result. */
int queue_run(struct measure_jobs *jobs, int64_t width, struct measure_jobs *all,
	      struct error *err);
