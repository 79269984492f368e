#include "report/run.h"

#include <signal.h>

#include "base/number.h"
#include "base/process.h"
#include "cli/explain.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "gate/gate.h"
#include "probe/select.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"
#include "sandbox/run/record.h"

enum { GAPS_SHOWN = 2, CHANGES_SHOWN = 8 };

static const struct opt opt_dry_run = {
	.name = "dry-run",
	.kind = OPT_SWITCH,
	.help = "print the plan, and start nothing",
};

static const char *network_of(const struct plan *plan)
{
	if (plan->boundary.egress != EGRESS_WALL)
		return "egress not cut";
	return plan->allow_net.count || plan->host_ports.count ? "network closed but for the door"
							       : "network closed";
}

/* A run gets two lines: this one, and say_end()'s if there is something to tell. */
static void say_start(const struct plan *plan)
{
	struct strv parts = { 0 };

	strv_push(&parts,
		  mem_printf("run %s in %s, %s", plan->id,
			     confinement_names[plan->boundary.confinement], network_of(plan)));
	strv_extend(&parts, &plan->notes);
	if (plan->gaps.count > GAPS_SHOWN)
		strv_push(&parts,
			  mem_printf("%zu gaps, which --dry-run lists, such as: %s",
				     plan->gaps.count, plan->gaps.at[plan->gaps.count - 1]));
	else if (plan->gaps.count)
		strv_push(&parts, mem_printf("gap: %s", strv_join(&plan->gaps, "; gap: ")));
	say("%s", strv_join(&parts, "; "));
}

static const char *changes_of(const struct run_result *result)
{
	struct strv shown = { 0 };

	strv_foreach(change, &result->changes)
		if (shown.count < CHANGES_SHOWN)
			strv_push(&shown, change);
	if (shown.count < result->changes.count)
		strv_push(&shown, "and more that `cordon show` lists");
	return mem_printf("the run %s", strv_join(&shown, ", "));
}

static bool ended_by_key(const struct run_result *result)
{
	return result->interrupted && result->ending == ENDING_SIGNALLED &&
	       result->status == 128 + SIGINT;
}

/* Even --quiet says why the exit code is not the command's own. */
static void say_end(const struct plan *plan, const struct run_result *result, bool quiet,
		    bool explained)
{
	const char *budget = record_budget(plan, result);
	struct strv parts = { 0 };

	if (result->exec_error)
		strv_push(&parts, result->exec_error);
	if (result->ending == ENDING_DEADLINE)
		strv_push(&parts, mem_printf("ended by %s at the deadline of %s", result->ended_by,
					     number_duration(plan->timeout_ms)));
	if (result->unwritten.count)
		strv_push(&parts, mem_printf("this run did not write %s",
					     strv_join(&result->unwritten, ", ")));
	if (!quiet) {
		if (budget)
			strv_push(&parts,
				  mem_printf("%s reached its budget: %s", plan->vendor, budget));
		if (result->changes.count)
			strv_push(&parts, changes_of(result));
		strv_extend(&parts, &result->notes);
		if (run_exit_code(result) != 0 && !explained && !result->exec_error &&
		    !ended_by_key(result))
			strv_push(&parts,
				  mem_printf("exit %d; run it again with --explain to see what was "
					     "refused",
					     run_exit_code(result)));
	}
	if (parts.count)
		say("%s", strv_join(&parts, "; "));
}

static int show_plan(const struct settings *settings, struct launch *launch)
{
	auto_json *plan = plan_to_json(&launch->plan);

	run_discard(launch);
	say_progress(NULL);
	if (settings_number(settings, &opt_format, FORMAT_TEXT) == FORMAT_JSON)
		print_json(json_pack("{sO}", "plan", plan));
	else
		report_plan(stdout, plan);
	return 0;
}

static int launch_recorded(struct launch *launch, const struct run_io *io, struct explain *explain,
			   bool quiet, struct error *err)
{
	const struct plan *plan = &launch->plan;
	struct run_result result;
	struct error unrecorded;

	say_progress(NULL);
	if (!quiet)
		say_start(plan);
	const bool started = run_execute(launch, io, &result, err) == 0;
	json_t *refusals = explain ? explain_end(explain, started ? plan : NULL) : NULL;

	if (refusals)
		journal_append(launch->journal, "explain", json_pack("{so}", "explain", refusals),
			       &unrecorded);
	journal_close(launch->journal);
	if (!started && err->refusal == REFUSAL_CONFINEMENT_UNAVAILABLE)
		probe_forget();
	if (!started)
		return -1;
	say_end(plan, &result, quiet, explain != NULL);
	/* A shell stops its loop or script only for a child that died of the key too. */
	if (ended_by_key(&result)) {
		process_reset_signals();
		(void)raise(SIGINT);
	}
	return run_exit_code(&result);
}

static int run_main(const struct settings *settings, struct error *err)
{
	const bool dry = settings_on(settings, &opt_dry_run);
	struct request request = { .settings = settings,
				   .argv = settings->command,
				   .agent_writable = custody_agent_writable(settings) };
	struct explain *explain = NULL;
	struct run_io io = { .recorded = true };
	struct launch launch;

	if (!request.argv.count)
		return error_usage(err, "no command to run; try `cordon run -- bash`");
	request.workdir = path_current(err);
	if (!request.workdir || gate_admit(&request, dry, err) < 0)
		return -1;
	if (settings_on(settings, &opt_explain) && !dry &&
	    !(explain = explain_begin(&request, io.readers, err)))
		return -1;
	if (run_prepare(&request, &launch, err) == 0)
		return dry ? show_plan(settings, &launch)
			   : launch_recorded(&launch, &io, explain,
					     settings_on(settings, &opt_quiet), err);
	if (explain)
		explain_end(explain, NULL);
	return -1;
}

const struct verb verb_run = {
	.name = "run",
	.usage = "[OPTIONS] [--] COMMAND...",
	.summary = "confine a command, or a vendor's agent",
	.operands = OPERANDS_COMMAND,
	.options = { run_options,
		     (const struct opt *const[]){ &opt_vendor, &opt_config, &opt_explain,
						  &opt_dry_run, &opt_format, NULL } },
	.configured = true,
	.main = run_main,
};
