/* Forks workers from the cordon process, and reads each one's result from a pipe. */
#include "measure/pool.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/fd.h"
#include "base/process.h"
#include "base/progress.h"

enum { EXTRA_WORKERS = 1 }; /* Beyond one for each processor, since turns also wait. */

struct worker {
	struct measure_job *job; /* NULL while the slot is free. */
	pid_t pid;
	struct buf answer; /* A cell as JSON on exit status 0, or a struct error on 1. */
};

struct pool {
	struct worker workers[POOL_WORKER_LIMIT];
	struct pollfd pipes[POOL_WORKER_LIMIT];
	size_t width, busy;
	size_t done, total; /* Counts of cells. */
	bool failed;
};

static int work(struct measure_job *job, int answer)
{
	struct error err = { 0 };

	progress_listen(NULL);
	if (job->work(job, &err) < 0)
		return fd_write_all(answer, &err, sizeof(err)) < 0 ? 2 : 1;
	auto_json *record = cell_to_json(&job->cell, true);
	const char *line = json_line(record);

	return fd_write_all(answer, line, strlen(line)) < 0 ? 2 : 0;
}

static int start(struct pool *pool, size_t slot, struct measure_job *job, struct error *err)
{
	const pid_t parent = getpid();
	int ends[2];

	if (fd_pipe(ends, err) < 0)
		return -1;
	auto_close int ours = ends[0], theirs = ends[1];
	const pid_t pid = fork();

	if (pid == 0)
		_exit(process_die_with(parent) < 0 ? 2 : work(job, theirs));
	if (pid < 0)
		return error_sys(err, "fork", NULL);
	pool->workers[slot] = (struct worker){ .job = job, .pid = pid };
	pool->pipes[slot] = (struct pollfd){ fd_take(&ours), POLLIN, 0 };
	job->state = JOB_RUNNING;
	pool->busy++;
	return 0;
}

static int finish(const struct worker *worker, struct error *err)
{
	const int status = process_wait(worker->pid);
	const struct buf *answer = &worker->answer;

	if (status == 1 && answer->length == sizeof(*err)) {
		memcpy(err, answer->data, sizeof(*err));
		return -1;
	}
	if (status != 0)
		return error_set(err, "a worker (%s) ended with status %d; measure again",
				 worker->job->title, status);
	auto_json *record = json_loads(buf_text(answer), 0, NULL);

	return cell_from_json(record, &worker->job->cell, err);
}

static void collect(struct pool *pool, size_t slot, struct error *err)
{
	struct worker *worker = &pool->workers[slot];
	struct error later; /* Only the first failure is reported. */
	char chunk[16384];
	const ssize_t count = read(pool->pipes[slot].fd, chunk, sizeof(chunk));

	if (count > 0)
		buf_add(&worker->answer, chunk, (size_t)count);
	if (count > 0 || (count < 0 && errno == EINTR))
		return;
	fd_close(&pool->pipes[slot].fd);
	if (finish(worker, pool->failed ? &later : err) < 0)
		pool->failed = true;
	worker->job->state = JOB_DONE;
	pool->done += worker->job->is_cell;
	if (!pool->failed && worker->job->is_cell && worker->job->options->finished)
		worker->job->options->finished(&worker->job->cell, pool->done, pool->total);
	worker->job = NULL;
	pool->busy--;
}

static void report(const struct pool *pool)
{
	struct strv titles = { 0 };

	for (size_t slot = 0; slot < pool->width; slot++)
		if (pool->workers[slot].job)
			strv_push(&titles, pool->workers[slot].job->title);
	if (!pool->total)
		progress_step("%s", strv_join(&titles, "; "));
	else
		progress_step("measuring [%zu/%zu] %s", pool->done, pool->total,
			      strv_join(&titles, "; "));
}

static struct measure_job *next_ready(const struct measure_jobs *jobs, bool only_idling)
{
	list_foreach(job, jobs) {
		const struct measure_job *earlier = job->after ? &jobs->at[job->after - 1] : NULL;

		if (job->state != JOB_WAITING || (earlier && earlier->state != JOB_DONE) ||
		    (only_idling && !job->may_idle))
			continue;
		job->earlier = earlier ? &earlier->cell : NULL;
		return job;
	}
	return NULL;
}

/*
 * Every worker but the first prefers the jobs that may idle, so that their waits pass while there
 * is other work. The first goes on finishing cells.
 */
static void start_ready(struct pool *pool, const struct measure_jobs *jobs, struct error *err)
{
	for (size_t slot = 0; slot < pool->width && !pool->failed; slot++) {
		if (pool->workers[slot].job)
			continue;
		struct measure_job *next = slot ? next_ready(jobs, true) : NULL;

		if (!next)
			next = next_ready(jobs, false);
		pool->failed = next && start(pool, slot, next, err) < 0;
	}
}

int pool_run(struct measure_jobs *jobs, int64_t width, struct error *err)
{
	const int64_t wanted = width > 0 ? width : sysconf(_SC_NPROCESSORS_ONLN) + EXTRA_WORKERS;
	struct pool pool = { .width = wanted < 1 ? 1 : (size_t)wanted };

	list_foreach(job, jobs)
		pool.total += job->is_cell;
	if (pool.width > POOL_WORKER_LIMIT)
		pool.width = POOL_WORKER_LIMIT;
	for (size_t slot = 0; slot < pool.width; slot++)
		pool.pipes[slot].fd = -1;
	for (;;) {
		start_ready(&pool, jobs, err);
		if (!pool.busy)
			return pool.failed ? -1 : 0;
		report(&pool);
		if (poll(pool.pipes, (nfds_t)pool.width, -1) <= 0)
			continue;
		for (size_t slot = 0; slot < pool.width; slot++)
			if (pool.pipes[slot].revents)
				collect(&pool, slot, err);
	}
}
