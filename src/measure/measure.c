/*
 * Runs a measurement from the cordon process, in this order: check custody, learn each program's
 * version, add an unfinished cell to the ledger for each subject, run each control and then the
 * turns that share it, and find remedies.
 */
#include "measure/measure.h"

#include <string.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/number.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/version.h"
#include "ledger/ledger.h"
#include "ledger/stale.h"
#include "measure/job.h"
#include "measure/remedy.h"
#include "measure/turn.h"
#include "probe/select.h"
#include "sandbox/confine/confine.h"
#include "sandbox/run/scratch.h"

enum { VERSION_DEADLINE_MS = 60000 };

struct cell_key subject_key(const struct subject *subject)
{
	return (struct cell_key){
		.platform = host()->platform,
		.vendor = subject->vendor->name,
		.confinement = confinement_names[subject->boundary.confinement],
		.version = subject->installation.version,
		.vendor_sandbox = subject->vendor_sandbox,
		.root = host()->root,
		.read_only_seat = subject->read_only_seat,
		.image = subject->image,
		.launcher = subject->launcher.count ? text_command(&subject->launcher) : NULL,
		.policy = subject->policy,
	};
}

int subject_check_custody(const struct subject *subject, const struct strv *writable,
			  struct error *err)
{
	const struct vendor *vendor = subject->vendor;

	/*
	 * The user named a launcher explicitly, and a built-in vendor is as safe as cordon itself.
	 */
	if (vendor->wire == WIRE_NONE || vendor->helper)
		return 0;
	return vendor_check_custody(vendor, &subject->installation, writable, err);
}

/*
 * The control is the subject's boundary without its file confinement. Where bwrap or a container
 * engine makes the namespaces, the control gets the best ones that cordon can make itself.
 */
static int choose_control(const struct subject *subject, struct boundary *control,
			  struct error *err)
{
	const enum confinement confinement = subject->boundary.confinement;

	if (confinement == CONFINEMENT_BUBBLEWRAP || confinement == CONFINEMENT_CONTAINER)
		return probe_best(&(const struct settings){ 0 }, CONFINEMENT_NONE, control, err);
	*control = subject->boundary;
	control->confinement = CONFINEMENT_NONE;
	return 0;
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

static int learn_version(struct measure_job *job, struct error *err)
{
	struct installation installation = job->subject->installation;
	const int64_t patience = job->options->patience_ms, started = clock_ms();
	const int64_t asked = patience ? patience : job->options->timeout_ms;
	const struct turn turn = { .subject = job->subject,
				   .options = job->options,
				   .kind = TURN_VERSION,
				   .boundary = job->control,
				   .timeout_ms = asked && asked < VERSION_DEADLINE_MS
							 ? asked
							 : VERSION_DEADLINE_MS };
	struct turn_result result;

	/*
	 * Ask again even if a version is cached: it may depend on files that the installation's
	 * stamp does not cover.
	 */
	if (job->subject->vendor->wire == WIRE_NONE || installation.version_stated)
		return 0;
	if (turn_run(&turn, &result, err) < 0)
		return -1;
	if (result.record.status == 0)
		vendor_learn_version(&installation, result.record.output);
	else if (patience && clock_ms() - started >= patience)
		return error_refuse(err, REFUSAL_CELL_UNMEASURED,
				    "%s did not print its version within the --timeout of %s; "
				    "allow more time, or run `cordon measure %s` first",
				    job->subject->vendor->name, number_duration(patience),
				    job->subject->vendor->name);
	job->cell.key.version = installation.version;
	return 0;
}

static const char *added_by(const struct measure_options *options)
{
	struct strv words = { 0 };

	strv_foreach(path, &options->read)
		strv_add(&words, "--read", path, NULL);
	strv_foreach(entry, &options->env)
		strv_add(&words, "--env", mem_ndup(entry, strcspn(entry, "=")), NULL);
	return words.count ? text_command(&words) : NULL;
}

static struct provenance provenance_of(const struct subject *subject,
				       const struct measure_options *options)
{
	const struct boundary *boundary = &subject->boundary;
	const struct confinement_ops *ops = confinements[boundary->confinement];
	const enum profile_source source = vendor_source(subject->vendor);

	return (struct provenance){
		.kernel = host()->kernel,
		.arch = host()->arch,
		.uid = host()->uid,
		.rung = boundary->egress == EGRESS_WALL ? rung_names[boundary->rung] : NULL,
		.isolation = isolation_names[boundary->isolation],
		.engine = ops && ops->runtime_version ? ops->runtime_version(&options->writable)
						      : NULL,
		.added = added_by(options),
		.cordon_version = cordon_version,
		.boundary_digest = cordon_boundary,
		.vendor_stamp = subject->installation.stamp,
		.profile_digest = subject->vendor->digest,
		.profile_source = profile_source_names[source],
		.profile_file = source == PROFILE_BUILT_IN ? NULL : *subject->vendor->files.at,
		.enclosure = host()->enclosure,
		.domain = host()->domain,
	};
}

static const char *title(const struct subject *subject, const char *what)
{
	return mem_printf("%s %s%s", subject->vendor->name, what,
			  subject->vendor_sandbox ? ", its sandbox on" : "");
}

/* Returns a copy of `subject` whose profile has the ranges that hold `version` applied. */
static const struct subject *fit_version(const struct subject *subject, const char *version)
{
	struct subject *fitted = mem_alloc(sizeof(*fitted));

	*fitted = *subject;
	fitted->vendor = vendor_for_version(subject->vendor, version);
	return fitted;
}

static int add_job(struct measure_jobs *jobs, const struct subject *subject,
		   const struct measure_options *options, struct error *err)
{
	struct measure_job job = {
		.title = title(subject, confinement_names[subject->boundary.confinement]),
		.subject = subject,
		.options = options,
		.cell = { .key = subject_key(subject),
			  .check_set = CHECK_SET_CURRENT,
			  .provenance = provenance_of(subject, options),
			  .confined.status = -1,
			  .control.status = -1 },
	};

	if (choose_control(subject, &job.control, err) < 0)
		return -1;
	list_push(jobs, job);
	return 0;
}

/* The cell is not stored. It gets an id, a time and a machine only so that it can be sent back. */
static int identify(struct measure_job *job, struct error *err)
{
	job->cell.id = clock_new_id('c');
	job->cell.measured_at = clock_now();
	job->cell.key.machine = host_machine_name();
	job->cell.provenance.vendor_digest = vendor_digest(&job->subject->installation, err);
	return job->cell.provenance.vendor_digest ? learn_version(job, err) : -1;
}

/* Learns each program's digest and version, once for all of its jobs. */
static int identify_programs(struct measure_jobs *jobs, int64_t width, struct error *err)
{
	struct measure_jobs programs = { 0 };

	list_foreach(job, jobs) {
		struct measure_job program = *job;

		program.title = mem_printf("reading %s's files", job->subject->vendor->name);
		program.work = identify;
		if (!find(&programs, job, same_program))
			list_push(&programs, program);
	}
	if (pool_run(&programs, width, err) < 0)
		return -1;
	list_foreach(job, jobs) {
		const struct cell *known = &find(&programs, job, same_program)->cell;

		job->cell.key.version = known->key.version;
		job->cell.provenance.vendor_digest = known->provenance.vendor_digest;
		job->subject = fit_version(job->subject, known->key.version);
	}
	return 0;
}

/* The effect of a read-only seat depends only on the vendor's files, so cells can share it. */
static void inherit_seat(struct cell *cell, const struct cell *other)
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

	control.title = title(job.subject, "control");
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

	test.title = title(test.subject, "with a read-only home");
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
 * so come last.
 */
static int queue_jobs(struct measure_jobs *jobs, struct measure_jobs *all, struct kept_seats *seats,
		      struct error *err)
{
	struct cells known = { 0 };

	if (ledger_cells(&(const struct cell_query){ .here = true }, &known, err) < 0)
		return -1;
	list_foreach(job, jobs) {
		list_foreach(other, &known)
			inherit_seat(&job->cell, other);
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

static int conclude(const struct measure_job *job, const struct measure_jobs *all,
		    struct cells *cells, struct error *err)
{
	const struct cell_query query = { .vendor = job->cell.key.vendor,
					  .domain = host()->domain,
					  .here = true };
	struct cell cell = job->cell;
	struct cells known = { 0 };

	if (ledger_cells(&query, &known, err) < 0)
		return -1;
	list_foreach(other, &known)
		other->stale =
			stale_against(other, job->subject->vendor, &job->subject->installation);
	list_foreach(other, all)
		inherit_seat(&cell, &other->cell);
	cell.remedy = remedy_find(&cell, &known);
	cell.source = SOURCE_HERE;
	if ((cell.remedy || cell.seat.writable != job->cell.seat.writable) &&
	    ledger_put_cell(&cell, err) < 0)
		return -1;
	list_push(cells, cell);
	return 0;
}

static int measure_all(const struct subjects *subjects, const struct measure_options *options,
		       struct cells *cells, struct error *err)
{
	struct measure_jobs jobs = { 0 }, all = { 0 };
	struct kept_seats seats = { 0 };

	list_foreach(subject, subjects)
		if (subject_check_custody(subject, &options->writable, err) < 0)
			return -1;
	list_foreach(subject, subjects)
		if (add_job(&jobs, subject, options, err) < 0)
			return -1;
	if (identify_programs(&jobs, options->jobs, err) < 0)
		return -1;
	const bool ran = queue_jobs(&jobs, &all, &seats, err) == 0 &&
			 pool_run(&all, options->jobs, err) == 0;

	list_foreach(seat, &seats)
		scratch_remove(seat);
	if (!ran)
		return -1;
	list_foreach(job, &all)
		if (job->is_cell && conclude(job, &all, cells, err) < 0)
			return -1;
	return 0;
}

int measure_cells(const struct subjects *subjects, const struct measure_options *options,
		  struct cells *cells, struct error *err)
{
	const int status = measure_all(subjects, options, cells, err);

	progress_done();
	return status;
}

int measure_cell(const struct subject *subject, const struct measure_options *options,
		 struct cell *cell, struct error *err)
{
	struct subject copy = *subject;
	struct cells cells = { 0 };

	if (measure_cells(&(const struct subjects){ &copy, 1 }, options, &cells, err) < 0)
		return -1;
	list_foreach(measured, &cells)
		*cell = *measured;
	return 0;
}
