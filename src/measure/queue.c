/* Orders the controls, cells and seat tests of a measurement. Runs in the cordon process. */
#include "measure/queue.h"

#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "ledger/ledger.h"
#include "measure/job.h"
#include "sandbox/run/scratch.h"

const char *queue_title(const struct subject *subject, const char *what)
{
	return mem_printf("%s %s%s", subject->vendor->name, what,
			  subject->vendor_sandbox ? ", its sandbox on" : "");
}

static bool same_program(const struct measure_job *a, const struct measure_job *b)
{
	return text_equal(a->subject->vendor->name, b->subject->vendor->name) &&
	       text_equal(text_command(&a->subject->launcher),
			  text_command(&b->subject->launcher)) &&
	       text_equal(a->subject->installation.program, b->subject->installation.program);
}

static bool same_control(const struct measure_job *a, const struct measure_job *b)
{
	return same_program(a, b) && a->subject->vendor_sandbox == b->subject->vendor_sandbox &&
	       policy_shape_equal(&a->subject->policy, &b->subject->policy) &&
	       a->control.isolation == b->control.isolation &&
	       a->control.egress == b->control.egress && a->control.rung == b->control.rung;
}

static const struct measure_job *
find(const struct measure_jobs *jobs, const struct measure_job *like,
     bool (*same)(const struct measure_job *, const struct measure_job *))
{
	list_foreach(job, jobs)
		if (same(job, like))
			return job;
	return NULL;
}

const struct measure_job *queue_find_program(const struct measure_jobs *jobs,
					     const struct measure_job *like)
{
	return find(jobs, like, same_program);
}

void queue_inherit_seat(struct cell *cell, const struct cell *other)
{
	if (cell->seat.writable != SEAT_UNMEASURED || cell->key.read_only_seat ||
	    !text_equal(cell->key.vendor, other->key.vendor) ||
	    !text_equal(cell->key.launcher, other->key.launcher) ||
	    !text_equal(cell->provenance.profile_digest, other->provenance.profile_digest) ||
	    !text_equal(cell->provenance.vendor_digest, other->provenance.vendor_digest))
		return;
	cell->seat.writable = other->seat.writable;
	cell->seat.read_only = other->seat.read_only;
}

static void take_control(struct measure_job *job)
{
	const struct cell *control = job->earlier;

	job->cell.control = control->control;
	memcpy(job->cell.checks, control->checks, sizeof(control->checks));
	job->cell.command = control->command;
}

static int work_on_cell(struct measure_job *job, struct error *err)
{
	take_control(job);
	return job_cell(job, err);
}

static bool needs_seat_test(const struct measure_job *job)
{
	const struct subject *subject = job->subject;

	return job->is_cell && job->options->try_seat &&
	       job->cell.seat.writable == SEAT_UNMEASURED && subject->vendor->wire != WIRE_NONE &&
	       !subject->vendor_sandbox && !subject->read_only_seat &&
	       subject->boundary.confinement != CONFINEMENT_NONE;
}

/* Queues `job` behind its control. Cells that differ only in their file confinement share one. */
static void queue_with_control(struct measure_jobs *all, struct measure_job job)
{
	struct measure_job control = job;

	control.title = queue_title(job.subject, "control");
	control.work = job_control;
	control.is_cell = false;
	if (!find(all, &job, same_control))
		list_push(all, control);
	job.after = (size_t)(find(all, &job, same_control) - all->at) + 1;
	list_push(all, job);
}

/* The seats that read-only seat tests take over from cells. */
struct kept_seats {
	struct scratch *at;
	size_t count;
};

/* Queues a read-only seat test behind the cell at `index`, whose turn is to leave its seat. */
static int queue_seat_test(struct measure_jobs *all, size_t index, struct kept_seats *seats,
			   struct error *err)
{
	struct scratch kept;

	if (scratch_create(clock_new_id('t'), &kept, err) < 0)
		return -1;
	list_push(seats, kept);
	all->at[index].seat = path_join(kept.path, "seat");
	struct measure_job test = all->at[index];

	test.title = queue_title(test.subject, "with a read-only home");
	test.work = job_seat;
	test.is_cell = false;
	test.may_idle = true;
	test.after = index + 1;
	list_push(all, test);
	return 0;
}

static bool is_seat_test_of(const struct measure_job *a, const struct measure_job *b)
{
	return a->work == job_seat && same_program(a, b);
}

/*
 * Records each cell as unfinished, so that a measurement which is cut can be resumed, and queues
 * the work in the order that finishes cells soonest. The read-only seat tests give no verdict, and
 * so come last, although the pool starts them early if it has several workers.
 */
static int queue_jobs(struct measure_jobs *jobs, struct measure_jobs *all, struct kept_seats *seats,
		      struct error *err)
{
	struct cells known = { 0 };

	if (ledger_cells(&(const struct cell_query){ .here = true }, &known, err) < 0)
		return -1;
	list_foreach(job, jobs) {
		list_foreach(other, &known)
			queue_inherit_seat(&job->cell, other);
		if (ledger_put_cell(&job->cell, err) < 0)
			return -1;
		struct measure_job cell = *job;

		cell.work = work_on_cell;
		cell.is_cell = true;
		queue_with_control(all, cell);
	}
	for (size_t i = 0; i < all->count; i++)
		if (needs_seat_test(&all->at[i]) && !find(all, &all->at[i], is_seat_test_of) &&
		    queue_seat_test(all, i, seats, err) < 0)
			return -1;
	return 0;
}

int queue_run(struct measure_jobs *jobs, int64_t width, struct measure_jobs *all, struct error *err)
{
	struct kept_seats seats = { 0 };
	const int status = queue_jobs(jobs, all, &seats, err) < 0 ? -1 : pool_run(all, width, err);

	list_foreach(seat, &seats)
		scratch_remove(seat);
	return status;
}
