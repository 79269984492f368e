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
#include "base/progress.h"
#include "base/text.h"
#include "base/version.h"
#include "ledger/ledger.h"
#include "ledger/stale.h"
#include "measure/queue.h"
#include "measure/remedy.h"
#include "measure/turn.h"
#include "probe/select.h"
#include "sandbox/confine/confine.h"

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
		.title = queue_title(subject, confinement_names[subject->boundary.confinement]),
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
		if (!queue_find_program(&programs, job))
			list_push(&programs, program);
	}
	if (pool_run(&programs, width, err) < 0)
		return -1;
	list_foreach(job, jobs) {
		const struct cell *known = &queue_find_program(&programs, job)->cell;

		job->cell.key.version = known->key.version;
		job->cell.provenance.vendor_digest = known->provenance.vendor_digest;
		job->subject = fit_version(job->subject, known->key.version);
	}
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
		queue_inherit_seat(&cell, &other->cell);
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

	list_foreach(subject, subjects)
		if (subject_check_custody(subject, &options->writable, err) < 0)
			return -1;
	list_foreach(subject, subjects)
		if (add_job(&jobs, subject, options, err) < 0)
			return -1;
	if (identify_programs(&jobs, options->jobs, err) < 0 ||
	    queue_run(&jobs, options->jobs, &all, err) < 0)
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
