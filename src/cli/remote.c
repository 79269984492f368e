#include "cli/remote.h"

#include "base/host.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/machine_option.h"
#include "cli/remote_answers.h"
#include "cli/say.h"
#include "fleet/slurm.h"
#include "sandbox/config/boundary.h"
#include "sandbox/config/files.h"
#include "sandbox/config/options.h"

enum { MINUTE_MS = 60000 };

static const struct opt opt_slurm = {
	.name = "slurm",
	.kind = OPT_NAME,
	.value = "PARTITION",
	.help = "on the nodes of a Slurm partition",
};
static const struct opt opt_workdir = {
	.name = "workdir",
	.kind = OPT_TEXT,
	.value = "PATH",
	.help = "the directory on the other machine",
};

static const struct opt *const anywhere[] = { &opt_machine, &opt_slurm, &opt_workdir, NULL };
static const struct opt *const nothing[] = { NULL };

struct remote_job;

struct way {
	const char *verb;
	const struct opt *const *options;
	int (*go)(const struct remote_job *job, struct error *err);
	/* For ask(). */
	int (*print)(const struct answers *answers);
	struct fleet_timeouts timeouts;
};

struct remote_job {
	const struct way *way;
	const struct verb *verb;
	const struct settings *settings;
	const char *machine, *partition;
	struct fleet_request request;
};

/* Under `all`, a machine that only an import has spoken of is passed over. */
static int find_calls(const struct remote_job *job, struct fleet_calls *calls, struct error *err)
{
	struct machines machines = { 0 };

	if (job->partition)
		return slurm_calls(job->partition, calls, err);
	if (ledger_select(job->machine, &machines, err) < 0)
		return -1;
	list_foreach(machine, &machines) {
		struct fleet_call call = { machine->name };

		if (route_load(machine, &call.route))
			list_push(calls, call);
		else if (!text_equal(job->machine, LEDGER_ALL))
			list_push(calls,
				  (struct fleet_call){ machine->name, .failure = CALL_NO_ROUTE });
	}
	return 0;
}

static int ask(const struct remote_job *job, struct error *err)
{
	struct answers answers = {
		.several = job->partition || text_equal(job->machine, LEDGER_ALL),
		.json = settings_number(job->settings, &opt_format, FORMAT_TEXT) == FORMAT_JSON,
	};

	if (find_calls(job, &answers.calls, err) < 0)
		return -1;
	calls_make(&answers.calls, &job->request, job->way->timeouts);
	answers_say_errors(&answers);
	return job->way->print(&answers);
}

/* What is stale depends on what the machine has now, so it is asked before the ledger is read. */
static int refresh(const struct remote_job *job, struct error *err)
{
	struct answers answers = { .several = true };
	struct fleet_calls found = { 0 };

	if (find_calls(job, &found, err) < 0)
		return -1;
	list_foreach(call, &found)
		if (call->route.ssh || call->route.partition)
			list_push(&answers.calls, *call);
	if (answers.calls.count && config_check_outside_run("matrix --machine", err) < 0)
		return -1;
	calls_make(&answers.calls, &(struct fleet_request){ 0 }, job->way->timeouts);
	answers_say_errors(&answers);
	return job->verb->main(job->settings, err);
}

static int place(const struct remote_job *job, struct fleet_call *call, struct error *err)
{
	const struct setting *gate = settings_get(job->settings, &opt_gate);
	struct fleet_calls calls = { 0 };

	if (!job->settings->command.count)
		return error_usage(err, "no command to run; put one after --");
	if (text_equal(job->machine, LEDGER_ALL))
		return error_usage(err, "a run is on one machine; name it, or use --slurm");
	if (job->machine) {
		if (find_calls(job, &calls, err) < 0)
			return -1;
		*call = *calls.at;
		return 0;
	}
	if (gate && gate->number != GATE_REQUIRE && setting_is_flag(gate))
		return error_usage(err, "--slurm always means --gate require; drop --gate");
	if (slurm_route(job->partition, job->settings, &call->route, err) < 0)
		return -1;
	progress_step("waiting for Slurm");
	return 0;
}

static int launch(const struct remote_job *job, struct error *err)
{
	struct fleet_call call = { 0 };

	if (place(job, &call, err) < 0 || call_attach(&call, &job->request, err) < 0)
		return -1;
	const char *where = call.machine ? call.machine : job->partition;

	if (call.status < 0)
		return error_set(err, "%s: %s", where, call.failure);
	if (call.failure)
		say("%s: %s", where, call.failure);
	return call.status;
}

static const struct way ways[] = {
	{ "run", anywhere, launch },
	{ "probe", anywhere, ask, answers_print_probes, { 10 * MINUTE_MS, 10 * MINUTE_MS } },
	{ "machine probe-confinement",
	  anywhere,
	  ask,
	  answers_print_probes,
	  { 10 * MINUTE_MS, 10 * MINUTE_MS } },
	{ "measure", anywhere, ask, answers_print_cells, { 60 * MINUTE_MS, 360 * MINUTE_MS } },
	{ "decide", anywhere, ask, answers_print_decisions, { MINUTE_MS, 5 * MINUTE_MS } },
	{ "matrix", nothing, refresh, NULL, { MINUTE_MS, MINUTE_MS } }, /* --machine is its own. */
};

static const struct way *way_of(const struct verb *verb)
{
	for (size_t i = 0; i < COUNT(ways); i++)
		if (text_equal(ways[i].verb, verb->name))
			return &ways[i];
	return NULL;
}

const struct opt *const *remote_options(const struct verb *verb)
{
	return way_of(verb) ? way_of(verb)->options : nothing;
}

bool remote_owns(const struct opt *opt)
{
	return opt == &opt_machine || opt == &opt_slurm || opt == &opt_workdir;
}

int remote_check_container(const struct settings *settings, struct error *err)
{
	const struct setting *asked = settings_get(settings, &opt_confinement);

	if (!asked || asked->number == CONFINEMENT_AUTO)
		asked = settings_get(settings, &opt_image);
	else if (asked->number != CONFINEMENT_CONTAINER)
		asked = NULL;
	if (!asked)
		return 0;
	return error_refuse(
		err, REFUSAL_CONTAINER_OVER_SSH,
		"%s asks for a container, which cordon starts only for a caller on the "
		"same machine, and nothing weaker stands in for it; log in and run cordon "
		"there, or name another --confinement",
		asked->origin.label);
}

/* Where a flag is given twice the last one counts, so ours come after the user's. */
static struct strv far_arguments(const struct remote_job *job, const struct strv *flags)
{
	const struct settings *settings = job->settings;
	const bool command = job->verb->operands >= OPERANDS_BOTH;
	struct strv words = strv_split(job->verb->name, ' ');

	strv_extend(&words, flags);
	if (job->way->go == launch && job->partition)
		strv_push(&words, "--gate=require");
	/* A decision's text is the far cordon's own. The rest is drawn here. */
	if (job->way->go == ask && job->way->print != answers_print_decisions)
		strv_push(&words, "--format=json");
	if (command)
		strv_extend(&words, &settings->words);
	strv_push(&words, "--");
	strv_extend(&words, command ? &settings->command : &settings->words);
	return words;
}

static int send_away(struct remote_job *job, struct settings *settings, const struct strv *flags,
		     struct error *err)
{
	const char *workdir = settings_text(settings, &opt_workdir);
	const char *config = settings_text(settings, &opt_config);

	if (job->machine && job->partition)
		return error_usage(err, "--machine and --slurm both say where; choose one");
	if (job->way->go == refresh)
		return refresh(job, err);
	/* Like every path, --config names a far file. If it is here too, its container counts. */
	if (config && !path_exists(config))
		settings_force(settings, &opt_config, "/dev/null");
	if (config_check_outside_run(job->verb->name, err) < 0 ||
	    (job->verb->configured && config_load(settings, err) < 0) ||
	    remote_check_container(settings, err) < 0)
		return -1;
	job->request = (struct fleet_request){ .arguments = far_arguments(job, flags),
					       .workdir = workdir ? workdir : path_current(err),
					       .insist = workdir != NULL };
	return job->way->go(job, err);
}

/* A `machine` verb takes the machine as its operand too. */
static int take_name(struct settings *settings, struct error *err)
{
	if (settings->words.count > 1 || settings_get(settings, &opt_machine))
		return error_usage(err, "name one machine, once; see `cordon machine list`");
	if (settings_add(settings, &opt_machine, *settings->words.at, "/",
			 (struct origin){ ORIGIN_FLAG, "NAME" }, err) < 0)
		return error_usage(err, "NAME: %s", err->text);
	settings->words = (struct strv){ 0 };
	return 0;
}

int remote_dispatch(const struct verb *verb, struct settings *settings, const struct strv *flags,
		    struct error *err)
{
	if (way_of(verb) && text_after(verb->name, "machine ") && settings->words.count &&
	    take_name(settings, err) < 0)
		return -1;
	struct remote_job job = { way_of(verb), verb, settings,
				  settings_text(settings, &opt_machine),
				  settings_text(settings, &opt_slurm) };

	if (job.way && (job.partition || (job.machine && !text_equal(ledger_name(job.machine),
								     host_machine_name()))))
		return send_away(&job, settings, flags, err);
	if (settings_get(settings, &opt_workdir))
		return error_usage(err, "--workdir is for another machine; here, use cd");
	return REMOTE_STAYS;
}
