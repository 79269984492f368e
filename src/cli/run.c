/*
 * `cordon run` admits the command, makes its plan, and then prints the plan or launches it. Runs in
 * the `cordon` process, which is the run's supervisor.
 */
#include "report/run.h"

#include <signal.h>

#include "base/process.h"
#include "cli/explain.h"
#include "cli/machine_option.h"
#include "cli/remote.h"
#include "cli/run_checkpoint.h"
#include "cli/run_lines.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "gate/gate.h"
#include "probe/select.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"

static const struct opt opt_dry_run = {
	.name = "dry-run",
	.kind = OPT_SWITCH,
	.help = "print all that the run could reach, and start nothing",
};

static bool ended_by_ctrl_c(const struct run_result *result)
{
	return result->interrupted && result->ending == ENDING_SIGNALLED &&
	       result->status == 128 + SIGINT;
}

static int show_plan(const struct settings *settings, struct launch *launch)
{
	run_discard(launch);
	say_progress(NULL);
	if (format_is_json(settings))
		print_json(json_pack("{sO}", "plan", launch->description));
	else
		report_plan(stdout, launch->description);
	return 0;
}

/* Takes the checkpoint, finishes the plan and runs the command. Returns whether that started. */
static bool execute(const struct request *request, struct launch *launch, struct run_io *io,
		    struct run_checkpoint *checkpoint, struct run_result *result, struct error *err)
{
	if (run_checkpoint_begin(checkpoint, request, &launch->plan, io, err) < 0) {
		run_discard(launch);
		return false;
	}
	say_progress(NULL);
	if (run_finish_plan(launch, err) < 0) {
		run_checkpoint_finish(checkpoint, NULL, false);
		return false;
	}
	run_lines_start(&launch->plan, settings_on(request->settings, &opt_quiet));
	run_checkpoint_tell(checkpoint);
	const bool started = run_execute(launch, io, result, err) == 0;

	run_checkpoint_finish(checkpoint, launch->journal, started);
	return started;
}

static int launch_recorded(const struct request *request, struct launch *launch, struct run_io *io,
			   struct explain *explain, struct error *err)
{
	const struct plan *plan = &launch->plan;
	struct run_checkpoint checkpoint;
	struct run_result result;
	struct error unrecorded;
	const bool started = execute(request, launch, io, &checkpoint, &result, err);
	json_t *refusals = explain ? explain_end(explain, started ? plan : NULL) : NULL;

	if (refusals)
		journal_append(launch->journal, "explain", json_pack("{so}", "explain", refusals),
			       &unrecorded);
	journal_close(launch->journal);
	if (!started && err->refusal == REFUSAL_CONFINEMENT_UNAVAILABLE)
		probe_forget();
	if (!started)
		return -1;
	run_lines_end(plan, &result, settings_on(request->settings, &opt_quiet), explain != NULL,
		      run_checkpoint_outcome(&checkpoint, &result));
	/* A shell stops its loop or script only if its child also died of SIGINT. */
	if (ended_by_ctrl_c(&result)) {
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
	if (dry)
		return run_prepare(&request, &launch, err) < 0 ? -1 : show_plan(settings, &launch);
	if (settings_on(settings, &opt_explain) &&
	    !(explain = explain_begin(&request, io.readers, err)))
		return -1;
	if (run_plan(&request, &launch, err) == 0)
		return launch_recorded(&request, &launch, &io, explain, err);
	if (explain)
		explain_end(explain, NULL);
	return -1;
}

static const struct opt_wording wording[] = {
	{ &opt_machine, "the machine to run on: a name from `cordon machine list`, or local",
	  NULL },
	{ &opt_slurm, "run on a node of a Slurm partition", NULL },
	{ &opt_format, "the output format of --dry-run", NULL },
	{ 0 },
};

static const struct example examples[] = {
	{ "Run Claude Code in this project", "cordon run -- claude" },
	{ "Build with one more directory to read, for ten minutes at most",
	  "cordon run --read ~/src/library --timeout 10m -- make" },
	{ "Allow one host", "cordon run --allow-net example.org -- curl https://example.org" },
	{ "Find out what the sandbox refused to a failing command",
	  "cordon run --explain -- make test" },
	{ 0 },
};

const struct verb verb_run = {
	.name = "run",
	.usage = "[OPTIONS] [--] COMMAND...",
	.summary = "run an agent or any command in a sandbox",
	.about = "Run COMMAND in a sandbox. It can write the working directory and a home "
		 "directory of its own, and read the system and your toolchains. Your real "
		 "home and the network are out of reach until an option allows them. An "
		 "agent that cordon knows, such as claude or codex, can also reach its own "
		 "hosts, and each version is first checked to work in the sandbox. "
		 "Configuration files can change the defaults: see cordon-config(5).",
	.examples = examples,
	.wording = wording,
	.operands = OPERANDS_COMMAND,
	.options = { run_options,
		     (const struct opt *const[]){ &opt_vendor, &opt_config, &opt_explain,
						  &opt_dry_run, &opt_format, NULL } },
	.configured = true,
	.main = run_main,
};
