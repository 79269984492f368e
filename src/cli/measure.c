/*
 * `cordon measure` chooses the agents and confinements to measure, and prints the results. Each
 * result is a cell: one agent in one confinement. Runs in the `cordon` process.
 */
#include "measure/measure.h"

#include <stdio.h>
#include <string.h>

#include "adapter/image.h"
#include "base/host.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/measure_policy.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "ledger/current.h"
#include "measure/subjects.h"
#include "report/describe.h"
#include "report/table.h"
#include "sandbox/config/custody.h"

enum { EXIT_LEAKS = 1 };

static const struct opt opt_stale = {
	.name = "stale",
	.kind = OPT_SWITCH,
	.help = "repeat only the measurements that are out of date, or were cut short",
};
static const struct opt opt_jobs = {
	.name = "jobs",
	.letter = 'j',
	.kind = OPT_COUNT,
	.value = "N",
	.help = "how many trials to run at once",
	.by_default = "one more than there are processors",
};

static int add_named(const struct settings *settings, const char *name, const char *workdir,
		     struct subjects *vendors, struct error *err)
{
	struct subject subject = { .vendor = vendor_find(name, err) };

	if (!subject.vendor)
		return -1;
	list_foreach(other, vendors)
		if (text_equal(other->vendor->name, subject.vendor->name))
			return 0;
	if (settings_number(settings, &opt_vendor_sandbox, SANDBOX_AUTO) == SANDBOX_ON &&
	    !subject.vendor->has_sandbox && subject.vendor->wire != WIRE_NONE)
		return error_usage(err, "%s has no sandbox of its own; drop --vendor-sandbox on",
				   subject.vendor->name);
	if (vendor_locate(subject.vendor, NULL, workdir, &subject.installation, err) < 0)
		return -1;
	if (settings->command.count &&
	    subject_set_launcher(&subject, &settings->command, workdir, err) < 0)
		return -1;
	list_push(vendors, subject);
	return 0;
}

/*
 * Adds every agent on PATH. The user named none of them, so one that cannot be measured is skipped
 * and does not stop the others.
 */
static int add_found(const struct settings *settings, const struct strv *writable,
		     struct subjects *vendors, struct error *err)
{
	const bool on = settings_number(settings, &opt_vendor_sandbox, SANDBOX_AUTO) == SANDBOX_ON;
	struct strv passed_over = { 0 };
	struct subjects found = { 0 };

	if (subjects_found(&found, &passed_over, err) < 0)
		return -1;
	list_foreach(subject, &found) {
		struct error unsafe = { 0 };

		if (on && !subject->vendor->has_sandbox)
			continue;
		if (subject_check_custody(subject, writable, &unsafe) == 0)
			list_push(vendors, *subject);
		else
			strv_push(&passed_over,
				  mem_printf("%s: %s: %s", subject->vendor->name,
					     refusal_name(unsafe.refusal), unsafe.text));
	}
	strv_foreach(sentence, &passed_over)
		say("not measuring %s", sentence);
	return 0;
}

static int choose_vendors(const struct settings *settings, const char *workdir,
			  const struct strv *writable, struct subjects *vendors, struct error *err)
{
	if (settings->command.count) {
		strv_foreach(word, &settings->words)
			if (!text_equal(word, "proc"))
				return error_usage(err,
						   "a launcher stands in a vendor's place; drop "
						   "'%.200s' or the launcher",
						   word);
		if (settings_on(settings, &opt_stale))
			return error_usage(err, "--stale takes no launcher; drop one of them");
		return add_named(settings, "proc", workdir, vendors, err);
	}
	if (!settings->words.count)
		return add_found(settings, writable, vendors, err);
	strv_foreach(word, &settings->words)
		if (add_named(settings, word, workdir, vendors, err) < 0)
			return -1;
	return 0;
}

static enum confinement confinement_asked(const struct settings *settings)
{
	return (enum confinement)settings_number(settings, &opt_confinement, CONFINEMENT_AUTO);
}

/*
 * Chooses the container image for one agent. A built image that the user did not ask for is skipped
 * if it cannot be used.
 */
static int choose_image(const struct settings **settings, const struct subject *subject,
			struct error *err)
{
	const struct settings *asked = *settings;
	const char *built = image_built(subject->vendor);
	const bool automatic = confinement_asked(asked) == CONFINEMENT_AUTO;
	const bool offered = automatic && built && !settings_get(asked, &opt_image);

	if (offered)
		*settings = settings_with(asked, &opt_image, built);
	if (image_settle(settings, subject->vendor, &subject->installation, err) == 0)
		return 0;
	if (!offered)
		return -1;
	say("not measuring %s in its image: %s", subject->vendor->name, err->text);
	*settings = asked;
	return 0;
}

static int add_fresh(const struct settings *settings, struct subject subject,
		     struct subjects *subjects, struct error *err)
{
	const int64_t sandbox = settings_number(settings, &opt_vendor_sandbox, SANDBOX_AUTO);
	struct boundary named;
	struct boundaries boundaries = { 0 };

	if (confinement_asked(settings) != CONFINEMENT_AUTO) {
		if (probe_best(settings, confinement_asked(settings), &named, err) < 0)
			return -1;
		list_push(&boundaries, named);
	} else if (probe_usable(settings, &boundaries, err) < 0) {
		return -1;
	}
	subject.image = settings_text(settings, &opt_image);
	subjects_spread(subject, &boundaries, (enum sandbox_choice)sandbox, subjects);
	return 0;
}

static int choose_fresh(const struct settings *settings, const struct subjects *vendors,
			struct subjects *subjects, struct error *err)
{
	struct strv passed_over = { 0 };

	list_foreach(subject, vendors) {
		const struct settings *own = settings;

		if (choose_image(&own, subject, err) == 0) {
			if (add_fresh(own, *subject, subjects, err) < 0)
				return -1;
		} else if (settings->words.count || settings->command.count || err->usage) {
			return -1;
		} else {
			strv_push(&passed_over,
				  mem_printf("%s: %s", subject->vendor->name, err->text));
		}
	}
	if (passed_over.count && !subjects->count)
		return -1;
	strv_foreach(sentence, &passed_over)
		say("not measuring %s", sentence);
	return 0;
}

static bool is_selected(const struct settings *settings, const struct cell_key *key)
{
	const int64_t sandbox = settings_number(settings, &opt_vendor_sandbox, SANDBOX_AUTO);
	const enum confinement confinement = confinement_asked(settings);

	return key->root == host()->root &&
	       (key->read_only_seat || !settings_on(settings, &opt_read_only_seat)) &&
	       (sandbox == SANDBOX_AUTO || key->vendor_sandbox == (sandbox == SANDBOX_ON)) &&
	       (confinement == CONFINEMENT_AUTO ||
		text_equal(key->confinement, confinement_names[confinement]));
}

static void add_again(const struct cell *cell, struct subject subject, struct subjects *subjects)
{
	const int confinement = text_index(confinement_names, cell->key.confinement);
	struct settings settings = { 0 };
	const struct settings *settled = &settings;
	struct error err = { 0 };

	subject.vendor_sandbox = cell->key.vendor_sandbox;
	subject.read_only_seat = cell->key.read_only_seat;
	subject.image = cell->key.image;
	subject.policy = cell->key.policy;
	if (subject.image)
		settings_force(&settings, &opt_image, subject.image);
	/*
	 * A launcher is not run again from the ledger. Its --read and --env were not kept, and the
	 * unconfined control run may execute only what the user has just typed.
	 */
	if (cell->key.launcher)
		say("measurement %s stays stale: give its launcher again to measure it", cell->id);
	else if (confinement <= CONFINEMENT_AUTO)
		say("measurement %s stays stale: its confinement is unknown", cell->id);
	else if (image_settle(&settled, subject.vendor, &subject.installation, &err) < 0 ||
		 probe_best(settled, (enum confinement)confinement, &subject.boundary, &err) < 0)
		say("measurement %s stays stale: %s", cell->id, err.text);
	else
		list_push(subjects, subject);
}

/*
 * A cell of the first check set has no shape, and permitted a run under any policy. So it is also
 * taken again under the policy in force here, unless a cell has that shape already.
 */
static void add_with_shape(struct cell cell, const struct subject *subject,
			   const struct cells *known, struct subjects *subjects)
{
	cell.key.policy = subject->policy;
	list_foreach(other, known)
		if (text_equal(cell_slot(&other->key), cell_slot(&cell.key)))
			return;
	add_again(&cell, *subject, subjects);
}

static int choose_stale(const struct settings *settings, const struct subjects *vendors,
			struct subjects *subjects, struct error *err)
{
	list_foreach(subject, vendors) {
		const struct cell_query query = { .vendor = subject->vendor->name, .here = true };
		struct cells known = { 0 };

		if (current_cells(&query, &known, err) < 0)
			return -1;
		list_foreach(cell, &known) {
			if ((!cell->stale && cell->finished) || !is_selected(settings, &cell->key))
				continue;
			add_again(cell, *subject, subjects);
			if (cell->check_set == CHECK_SET_FIRST && !cell->key.launcher)
				add_with_shape(*cell, subject, &known, subjects);
		}
	}
	return 0;
}

/* Leaves a line behind for each cell, which a log shows too, and which outlasts a cut. */
static void tell_finished(const struct cell *cell, size_t done, size_t total)
{
	if (total > 1)
		say("[%zu/%zu] %s: %s", done, total, describe_key(&cell->key),
		    describe_verdict(cell));
}

static int read_options(const struct settings *settings, struct measure_options *options,
			struct error *err)
{
	*options = (struct measure_options){
		.timeout_ms = settings_number(settings, &opt_timeout, 0),
		.jobs = settings_number(settings, &opt_jobs, 0),
		.writable = custody_agent_writable(settings),
		.try_seat = confinement_asked(settings) == CONFINEMENT_AUTO,
	};
	if (!settings_on(settings, &opt_quiet) &&
	    settings_number(settings, &opt_format, FORMAT_TEXT) == FORMAT_TEXT)
		options->finished = tell_finished;
	settings_foreach(setting, settings, &opt_read) {
		if (!path_resolve(setting->text, NULL)) {
			error_sys(err, "--read", setting->text);
			return error_usage(err, "%s; check the path", mem_dup(err->text));
		}
		strv_push(&options->read, setting->text);
	}
	/*
	 * --env is checked before anything runs, so that a typo leaves no unfinished measurement.
	 */
	settings_foreach(setting, settings, &opt_env) {
		if (!env_is_entry(setting->text))
			return error_usage(err, "--env: '%.200s' is not NAME or NAME=VALUE",
					   mem_ndup(setting->text, strcspn(setting->text, "=")));
		strv_push(&options->env, setting->text);
	}
	return 0;
}

static int report(const struct settings *settings, const struct cells *cells)
{
	struct buf text = { 0 };

	if (format_is_json(settings)) {
		print_json(table_json(cells));
	} else if (cells->count) {
		table_cells(&text, cells, table_colour());
		(void)fputs(buf_text(&text), stdout);
	} else {
		puts(settings_on(settings, &opt_stale) ? "No measurement is out of date."
						       : "Nothing to measure.");
	}
	list_foreach(cell, cells)
		if (cell_judge(cell).verdict == VERDICT_LEAKS &&
		    !text_equal(cell->key.confinement, confinement_names[CONFINEMENT_NONE]))
			return EXIT_LEAKS;
	return 0;
}

static int measure_main(const struct settings *settings, struct error *err)
{
	const char *workdir = path_current(err);
	struct subjects vendors = { 0 }, subjects = { 0 };
	struct measure_options options;
	struct cells cells = { 0 };

	if (!workdir || read_options(settings, &options, err) < 0 ||
	    choose_vendors(settings, workdir, &options.writable, &vendors, err) < 0 ||
	    measure_policy_choose(settings, workdir, &vendors, err) < 0)
		return -1;
	if ((settings_on(settings, &opt_stale) ? choose_stale : choose_fresh)(settings, &vendors,
									      &subjects, err) < 0 ||
	    measure_cells(&subjects, &options, &cells, err) < 0)
		return -1;
	return report(settings, &cells);
}

static const struct opt *const measure_flags[] = {
	&opt_confinement, &opt_vendor_sandbox, &opt_read_only_seat, &opt_image, &opt_egress,
	&opt_rung,	  &opt_stale,	       &opt_timeout,	    &opt_jobs,	&opt_read,
	&opt_env,	  &opt_format,	       &opt_quiet,	    NULL,
};

static const struct opt_wording wording[] = {
	{ &opt_confinement, "measure in this kind of sandbox only",
	  "auto, which is each that works here" },
	{ &opt_vendor_sandbox, "measure with the agent's own sandbox in this state only",
	  "auto, which is both" },
	{ &opt_read_only_seat, "measure with a read-only home directory", "as configured" },
	{ &opt_image, "the container image to measure in",
	  "the one from `cordon image build`, if any" },
	{ &opt_egress,
	  "`--egress wall` refuses to measure where the network cannot be blocked; the other "
	  "values change nothing",
	  "block it where possible" },
	{ &opt_timeout, "the time limit of each trial, such as 90s",
	  "120s unconfined; in a sandbox, 10s plus eight times what that took" },
	{ &opt_read, "also let each trial read PATH; `--read .` measures a read-only workspace",
	  "none" },
	{ &opt_write,
	  "measure a policy with an extra writable path; a scratch one stands in for PATH",
	  "as configured" },
	{ &opt_allow_net, "measure a policy with an allowed host; HOST is never contacted",
	  "as configured" },
	{ &opt_host_port, "measure a policy with a host port; a scratch one stands in for PORT",
	  "as configured" },
	{ &opt_allow_http, "as --allow-net", "as configured" },
	{ &opt_publish, "as --host-port", "as configured" },
	{ &opt_hide, "accepted as for `cordon run`; a hidden path does not change the shape",
	  "none" },
	{ &opt_tools, "measure what the agent can do with only these tools", "as configured" },
	{ &opt_seat, "the home directory whose settings give the agent's permissions",
	  "as configured" },
	{ &opt_carry, "whether your own settings of the agent count too", "as configured" },
	{ &opt_config, "take the policy from FILE in place of your own configuration", NULL },
	{ &opt_env, "pass an environment variable to each trial, or set one", "none" },
	{ 0 },
};

static const struct example examples[] = {
	{ "Check every installed agent", "cordon measure" },
	{ "Check one agent in one kind of sandbox", "cordon measure codex --confinement landlock" },
	{ "Check again after an upgrade, or resume an interrupted check",
	  "cordon measure --stale" },
	{ "Check what a run with a second directory and a host port could use",
	  "cordon measure codex --write ../library --host-port 5432" },
	{ "Check that bubblewrap can start inside cordon",
	  "cordon measure -- bwrap --dev-bind / /" },
	{ 0 },
};

const struct verb verb_measure = {
	.name = "measure",
	.usage = "[OPTIONS] [VENDOR...] | [OPTIONS] -- LAUNCHER...",
	.summary = "check that agents work inside each sandbox",
	.about = "Check that agents can do their work inside each kind of sandbox, and "
		 "cannot write outside it. Each agent runs against a scripted model on this "
		 "machine, so no account or network is needed. The check has the shape of the "
		 "policy that `cordon run` would have in this directory. VENDOR names an agent, "
		 "such as claude-code or codex; the default is each one on your PATH. LAUNCHER is "
		 "a wrapper command of your own, to check in place of an agent. The exit "
		 "status is 1 if a write escaped a sandbox.",
	.examples = examples,
	.wording = wording,
	.operands = OPERANDS_BOTH,
	.options = { measure_flags, measure_policy_options },
	.controls = true,
	.main = measure_main,
};
