/* The outline of a launch: prepare, supervise, record and clean up. Runs in the supervisor. */
#include "sandbox/run/run.h"

#include <string.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/process.h"
#include "sandbox/config/writable.h"
#include "sandbox/confine/confine.h"
#include "sandbox/egress/rung.h"
#include "sandbox/home/home.h"
#include "sandbox/kernel/limits.h"
#include "sandbox/plan/briefing.h"
#include "sandbox/run/changes.h"
#include "sandbox/run/floor_check.h"
#include "sandbox/run/record.h"
#include "sandbox/run/scratch.h"
#include "sandbox/run/supervisor.h"

/* git can save to a private copy only if the supervisor finishes its rename. */
static void copy_git_files(struct launch *launch)
{
	struct plan *plan = &launch->plan;
	const struct confinement_ops *ops = confinements[plan->boundary.confinement];

	if (ops && plan->git_copied.count)
		git_copies_begin(&launch->git, plan,
				 ops->listener ? ops->listener->obstacle()
					       : "this confinement cannot give git private copies");
}

static bool has_runtime(const struct plan *plan)
{
	const struct confinement_ops *ops = confinements[plan->boundary.confinement];

	return ops && ops->entry_fd;
}

static void hear_refusal(void *context, const struct door_report *report)
{
	struct launch *launch = context;

	/* First, so that `cordon ps` has the host by the time that the user hears of it. */
	roster_add_refusal(&launch->live.roster, report);
	notifier_hear(launch->notifier, report);
}

int run_plan(const struct request *request, struct launch *launch, struct error *err)
{
	const struct boundary *boundary = &request->boundary;
	struct plan *plan = &launch->plan;

	*launch = (struct launch){ .plan.id = clock_new_id('r'),
				   .settings = request->settings,
				   .hide_watch.fd = -1 };
	if (!boundary_has_rootfs(boundary)) {
		plan->temporary = scratch_path(plan->id, err);
		if (!plan->temporary)
			return -1;
	}
	if (live_plan(&launch->live, boundary, plan, err) < 0 || plan_build(request, plan, err) < 0)
		return -1;
	if (floor_check_plan(request, plan, err) < 0 ||
	    notifier_new(request, plan, &launch->notifier, err) < 0)
		return -1;
	if (!request->scratch)
		live_note_others(plan);
	home_prepare(request, plan);
	briefing_prepare(&request->adaptation, plan);
	/*
	 * Without a mount namespace the run writes git's real files, and they are screened
	 * afterwards. A probe, which brings its own seat, looks only afterwards, so screening would
	 * hide that gap from it.
	 */
	if (plan_has_rootfs(plan) || !request->seat)
		copy_git_files(launch);
	/*
	 * The order matters. Network isolation needs the door's ports, and the confinement comes
	 * last because it may turn the finished plan into a runtime's arguments.
	 */
	if (door_new(plan, &launch->door, err) == 0 && rung_prepare(plan, err) == 0 &&
	    limits_prepare(plan, err) == 0 &&
	    (!has_runtime(plan) || door_await(launch->door, plan, err) == 0) &&
	    confine_prepare(plan, &launch->confinement, err) == 0) {
		door_on_refusal(launch->door, hear_refusal, launch);
		hide_watch_open(&launch->hide_watch, plan);
		return 0;
	}
	run_discard(launch);
	return -1;
}

int run_finish_plan(struct launch *launch, struct error *err)
{
	if (!has_runtime(&launch->plan) && door_await(launch->door, &launch->plan, err) < 0) {
		run_discard(launch);
		return -1;
	}
	launch->description = json_keep(plan_to_json(&launch->plan));
	briefing_finish(&launch->plan, launch->description);
	return 0;
}

int run_prepare(const struct request *request, struct launch *launch, struct error *err)
{
	return run_plan(request, launch, err) < 0 ? -1 : run_finish_plan(launch, err);
}

void run_discard(struct launch *launch)
{
	struct strv ignored = { 0 };

	git_copies_end(&launch->git, NULL);
	door_close(launch->door, &ignored);
	launch->door = NULL;
	fd_close(&launch->hide_watch.fd);
}

/* A run with no root directory of its own finds cordon's files in its TMPDIR. */
static int make_temporary(const struct plan *plan, struct scratch *temporary, struct error *err)
{
	if (scratch_create(plan->id, temporary, err) < 0)
		return -1;
	list_foreach(file, &plan->run_files)
		if (file_make_directories(path_parent(file->path), err) < 0 ||
		    file_replace(file->path, file->text, strlen(file->text), 0444, err) < 0)
			return dirs_unwritable(err);
	return 0;
}

int run_execute(struct launch *launch, const struct run_io *io, struct run_result *result,
		struct error *err)
{
	const struct plan *plan = &launch->plan;
	const struct confinement_ops *ops = launch->confinement.ops;
	struct scratch temporary = { .lock = -1 };
	struct home home = { .placeholders = -1 };
	pid_t init = 0;
	int outcome = -1;

	*result = (struct run_result){ .ending = ENDING_CUT };
	/* A run that is not recorded is a measurement, which can write only scratch files. */
	if ((!io->recorded || writable_add(&plan->writable, plan->id, err) == 0) &&
	    home_enter(&home, plan, &result->notes, err) == 0 &&
	    live_begin(&launch->live, plan, io->recorded, err) == 0 &&
	    (!plan->temporary || make_temporary(plan, &temporary, err) == 0)) {
		const struct snapshot before = changes_before(plan);

		outcome = supervise(launch, io, result, &init, err);
		if (ops->cleanup)
			ops->cleanup(plan, launch->confinement.state);
		git_copies_end(&launch->git, outcome == 0 ? &result->git : NULL);
		if (result->git.waiting)
			strv_push(&result->notes,
				  "earlier changes to git are still held for `cordon approve`");
		if (outcome == 0) {
			changes_after(plan, &before, result);
			home_report(&home);
			if (io->ended)
				io->ended(io->context, result);
		}
	}
	door_close(launch->door, &result->notes);
	if (outcome == 0 && result->status && !result->interrupted)
		door_explain_failure(launch->door, &result->notes);
	notifier_finish(launch->notifier, &result->notes);
	launch->door = NULL;
	if (launch->journal)
		record_end(launch->journal, plan, result, outcome == 0 ? NULL : err);
	if (init > 0)
		process_wait(init);
	git_copies_end(&launch->git, NULL);
	home_leave(&home);
	fd_close(&launch->hide_watch.fd);
	rung_lower(plan);
	limits_release(plan);
	scratch_remove(&temporary);
	live_end(&launch->live);
	return outcome;
}

int run_request(const struct request *request, const struct run_io *io, struct run_result *result,
		struct error *err)
{
	struct launch launch;

	*result = (struct run_result){ .ending = ENDING_CUT };
	return run_prepare(request, &launch, err) < 0 ? -1 : run_execute(&launch, io, result, err);
}

int run_exit_code(const struct run_result *result)
{
	if (result->ending == ENDING_DEADLINE)
		return RUN_EXIT_DEADLINE;
	return result->status == 0 && result->unwritten.count ? RUN_EXIT_UNWRITTEN : result->status;
}
