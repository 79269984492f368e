/*
 * Builds a remote cordon's command line and makes the call over ssh or Slurm. Runs in the `cordon`
 * process.
 */
#include "cli/remote.h"

#include "base/host.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/decide.h"
#include "cli/machine_option.h"
#include "cli/remote_answers.h"
#include "cli/say.h"
#include "fleet/slurm.h"
#include "sandbox/config/boundary.h"
#include "sandbox/config/files.h"
#include "sandbox/config/options.h"

enum { MINUTE_MS = 60000 };

const struct opt opt_slurm = {
	.name = "slurm",
	.kind = OPT_NAME,
	.value = "PARTITION",
	.help = "do this on the nodes of a Slurm partition",
	.by_default = "none",
};
static const struct opt opt_workdir = {
	.name = "workdir",
	.kind = OPT_TEXT,
	.value = "PATH",
	.help = "the working directory on the other machine",
	.by_default = "the same path as here if it exists there, or else ~/cordon-work",
};

static const struct opt *const location_options[] = { &opt_machine, &opt_slurm, &opt_workdir,
						      NULL };
static const struct opt *const no_options[] = { NULL };

struct remote_job;

/* How one verb is carried out on other machines. */
struct remote_verb {
	const char *verb;
	const struct opt *const *options;
	int (*start)(const struct remote_job *job, struct error *err);
	/* Prints the answers that ask() collected, and returns the exit code. */
	int (*print)(const struct answers *answers);
	struct fleet_timeouts timeouts;
};

struct remote_job {
	const struct remote_verb *remote;
	const struct verb *verb;
	const struct settings *settings;
	const char *machine, *partition;
	struct fleet_request request;
};

/* Lists the machines to call. Under `all`, one that is known only from an import is skipped. */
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
		.json = format_is_json(job->settings),
	};

	if (find_calls(job, &answers.calls, err) < 0)
		return -1;
	calls_make(&answers.calls, &job->request, job->remote->timeouts);
	answers_say_errors(&answers);
	return job->remote->print(&answers);
}

/*
 * Whether a measurement is stale depends on what its machine has installed now, so `matrix` asks
 * each machine before it reads the ledger.
 */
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
	calls_make(&answers.calls, &(struct fleet_request){ 0 }, job->remote->timeouts);
	answers_say_errors(&answers);
	return job->verb->main(job->settings, err);
}

static int choose_target(const struct remote_job *job, struct fleet_call *call, struct error *err)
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

	if (choose_target(job, &call, err) < 0 || call_attach(&call, &job->request, err) < 0)
		return -1;
	const char *where = call.machine ? call.machine : job->partition;

	if (call.status < 0)
		return error_set(err, "%s: %s", where, call.failure);
	if (call.failure)
		say("%s: %s", where, call.failure);
	return call.status;
}

static const struct remote_verb remote_verbs[] = {
	{ "run", location_options, launch },
	{ "probe",
	  location_options,
	  ask,
	  answers_print_probes,
	  { 10 * MINUTE_MS, 10 * MINUTE_MS } },
	{ "machine probe-confinement",
	  location_options,
	  ask,
	  answers_print_probes,
	  { 10 * MINUTE_MS, 10 * MINUTE_MS } },
	{ "measure",
	  location_options,
	  ask,
	  answers_print_cells,
	  { 60 * MINUTE_MS, 360 * MINUTE_MS } },
	{ "decide", location_options, ask, answers_print_decisions, { MINUTE_MS, 5 * MINUTE_MS } },
	/* `matrix` lists --machine among its own options. */
	{ "matrix", no_options, refresh, NULL, { MINUTE_MS, MINUTE_MS } },
};

static const struct remote_verb *remote_verb_of(const struct verb *verb)
{
	for (size_t i = 0; i < COUNT(remote_verbs); i++)
		if (text_equal(remote_verbs[i].verb, verb->name))
			return &remote_verbs[i];
	return NULL;
}

const struct opt *const *remote_options(const struct verb *verb)
{
	return remote_verb_of(verb) ? remote_verb_of(verb)->options : no_options;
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

/*
 * Builds the remote cordon's arguments. The last of a repeated flag counts, so cordon's own flags
 * follow the user's.
 */
static struct strv remote_arguments(const struct remote_job *job, const struct strv *flags)
{
	const struct settings *settings = job->settings;
	const bool command = job->verb->operands >= OPERANDS_BOTH;
	struct strv words = strv_split(job->verb->name, ' ');

	strv_extend(&words, flags);
	if (job->remote->start == launch && job->partition)
		strv_push(&words, "--gate=require");
	/*
	 * `decide` prints the remote cordon's own text. Other verbs are rendered here, from JSON.
	 */
	if (job->remote->start == ask && job->remote->print != answers_print_decisions)
		strv_push(&words, "--format=json");
	if (command)
		strv_extend(&words, &settings->words);
	strv_push(&words, "--");
	strv_extend(&words, command ? &settings->command : &settings->words);
	return words;
}

static int run_remotely(struct remote_job *job, struct settings *settings, const struct strv *flags,
			struct error *err)
{
	const char *workdir = settings_text(settings, &opt_workdir);
	const char *config = settings_text(settings, &opt_config);

	if (job->machine && job->partition)
		return error_usage(err, "--machine and --slurm both say where; choose one");
	if (job->remote->start == refresh)
		return refresh(job, err);
	/*
	 * Like every path, --config names a file on the remote machine. If the file exists here
	 * too, it is read to see whether it asks for a container.
	 */
	if (config && !path_exists(config))
		settings_force(settings, &opt_config, "/dev/null");
	if (config_check_outside_run(job->verb->name, err) < 0 ||
	    (job->verb->configured && config_load(settings, err) < 0) ||
	    remote_check_container(settings, err) < 0)
		return -1;
	job->request = (struct fleet_request){ .arguments = remote_arguments(job, flags),
					       .workdir = workdir ? workdir : path_current(err),
					       .insist = workdir != NULL };
	return job->remote->start(job, err);
}

/* Turns the operand of a `machine` verb into --machine. */
static int operand_as_machine(struct settings *settings, struct error *err)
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
	if (remote_verb_of(verb) && text_after(verb->name, "machine ") && settings->words.count &&
	    operand_as_machine(settings, err) < 0)
		return -1;
	struct remote_job job = { remote_verb_of(verb), verb, settings,
				  settings_text(settings, &opt_machine),
				  settings_text(settings, &opt_slurm) };

	/* With --from, --machine chooses among the machines in the export. */
	if (settings_get(settings, &opt_from))
		return job.partition || settings_get(settings, &opt_workdir)
			       ? error_usage(err,
					     "--from reads a file here; drop --slurm and --workdir")
			       : verb->main(settings, err);
	if (job.remote && (job.partition || (job.machine && !text_equal(ledger_name(job.machine),
									host_machine_name()))))
		return run_remotely(&job, settings, flags, err);
	if (settings_get(settings, &opt_workdir))
		return error_usage(err, "--workdir is for another machine; here, use cd");
	return REMOTE_IS_LOCAL;
}
