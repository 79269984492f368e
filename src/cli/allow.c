/*
 * `cordon allow` asks a live run's supervisor to widen its network, and saves that for the
 * project's later runs. Runs in the `cordon` process.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/host.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/allow_addresses.h"
#include "cli/confirm.h"
#include "cli/run_operand.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "sandbox/config/files.h"
#include "sandbox/config/options.h"
#include "sandbox/journal/journal.h"
#include "sandbox/run/control.h"
#include "sandbox/run/floor_check.h"
#include "sandbox/run/widen.h"
#include "setup/project.h"

static const struct opt opt_save = {
	.name = "save",
	.kind = OPT_SWITCH,
	.help = "also allow it in later runs of this project, in your own config.yaml",
};

struct asked {
	const char *id;
	bool live; /* A run that has ended only names the project for --save. */
	struct settings settings;
	struct strv names; /* ADDRESS:PORT=NAME, for each address that came from a name. */
	struct strv notes;
};

static bool is_path(const char *word)
{
	return *word == '/' || *word == '~' || text_equal(word, ".") || text_equal(word, "..") ||
	       text_after(word, "./") || text_after(word, "../") ||
	       (strchr(word, '/') && path_exists(word));
}

static int add_operand(struct asked *asked, const char *word, struct error *err)
{
	const char *directory = is_path(word) ? path_current(err) : "/";

	if (*word && !word[strspn(word, "0123456789:")] && !strstr(word, "::"))
		return error_usage(err,
				   "'%.50s' is no host; to reach that port of your machine give "
				   "--host-port, and to open the run's give --publish",
				   word);
	if (!directory || settings_add(&asked->settings, is_path(word) ? &opt_read : &opt_allow_net,
				       word, directory, origin_cordon("cordon allow"), err) < 0)
		return error_usage(err, "%s", mem_dup(err->text));
	return 0;
}

static void add_addresses_of(struct asked *asked, const struct allow_rule *rule)
{
	const struct strv addresses = allow_addresses_of(rule, &asked->notes);

	strv_foreach(address, &addresses) {
		if (!env_get(&asked->names, address))
			settings_force(&asked->settings, &opt_allow_net, address);
		env_set(&asked->names, address, rule->target.host);
	}
}

static int add_private_addresses(struct asked *asked, struct error *err)
{
	struct allow_list rules = { 0 };

	settings_foreach(setting, &asked->settings, &opt_allow_net)
		if (allow_add(&rules, setting->text, err) < 0)
			return -1;
	list_foreach(rule, &rules)
		if (!strchr(rule->target.host, '.'))
			add_addresses_of(asked, rule);
	list_foreach(rule, &rules)
		if (strchr(rule->target.host, '.'))
			add_addresses_of(asked, rule);
	return 0;
}

static int gather(const struct settings *settings, struct asked *asked, struct error *err)
{
	static const char example[] = "as in `cordon allow last example.org`";

	for (size_t i = 1; i < settings->words.count; i++)
		if (add_operand(asked, settings->words.at[i], err) < 0)
			return -1;
	for (const struct opt *const *opt = widen_options; *opt; opt++)
		settings_foreach(setting, settings, *opt)
			list_push(&asked->settings, *setting);
	if (!settings->words.count || !asked->settings.count)
		return error_usage(
			err, "allow takes a run, and then hosts, --host-port or --publish, %s",
			example);
	asked->id = run_operand_find(*settings->words.at, &asked->live, err);
	if (!asked->id)
		return -1;
	if (!asked->live && !settings_on(settings, &opt_save))
		return error_set(err,
				 "run %s has already ended; add --save to allow this in its "
				 "project's later runs, or name a live run from `cordon ps`",
				 asked->id);
	return add_private_addresses(asked, err);
}

/*
 * To save what the floor refuses would stop every later run. That includes the agent's own hosts,
 * which the floor allows only in that agent's runs.
 */
static int check_floor(const struct asked *asked, struct error *err)
{
	struct settings files = { 0 }, wanted = asked->settings;

	if (config_load(&files, err) < 0)
		return -1;
	wanted.floor = files.floor;
	return floor_check_asked_hosts(&wanted, &(struct strv){ 0 }, err);
}

/* Returns an answer like a supervisor's, from the journal of a run that has ended, or NULL. */
static json_t *answer_for_ended(const struct asked *asked, struct error *err)
{
	auto_json *run = journal_read(asked->id, err);
	const char *workdir = json_text_at(json_object_get(run, "plan"), "workdir");

	if (!run)
		return NULL;
	if (!workdir || !text_equal(json_text_at(run, "machine"), host_machine_name())) {
		error_set(err, "run %s had no project on this machine; see `cordon runs`",
			  asked->id);
		return NULL;
	}
	if (settings_get(&asked->settings, &opt_read) ||
	    settings_get(&asked->settings, &opt_write)) {
		error_set(err,
			  "--save keeps hosts and ports; put a path under `read` or `write` in %s",
			  project_file());
		return NULL;
	}
	json_t *changes = json_array();
	json_t *answer = json_pack("{soso}", "workdir", json_text(workdir), "changes", changes);

	list_foreach(setting, &asked->settings) {
		const struct strv words = strv_split(setting->opt->name, '-');

		json_array_append_new(changes,
				      json_pack("{sssosb}", "key", strv_join(&words, "_"), "value",
						json_text(setting->text), "added", false));
	}
	json_keep(answer);
	return answer;
}

/* Returns the supervisor's answer, which lasts until exit, or NULL. */
static json_t *ask(const struct asked *asked, bool only_check, struct error *err)
{
	if (!asked->live)
		return answer_for_ended(asked, err);
	json_t *options = json_array(), *answer = NULL;

	list_foreach(setting, &asked->settings)
		json_array_append_new(
			options, json_pack("[so]", setting->opt->name, json_text(setting->text)));
	auto_json *request =
		json_pack("{sssbso}", "run", asked->id, "check", only_check, "options", options);
	const int result = control_call(asked->id, request, &answer, err);

	if (answer)
		json_keep(answer);
	if (result == 0 && json_text_at(answer, "workdir"))
		return answer;
	if (result == 0)
		error_set(err, "run %s gave an answer that this cordon cannot read", asked->id);
	if (json_text_at(answer, "restart")) {
		(void)puts(text_escape_lines(json_text_at(answer, "restart")));
		(void)fflush(stdout);
		error_advise(err, "end the run, and start it again with the command above");
	}
	return NULL;
}

static const char *describe(const struct asked *asked, const json_t *change)
{
	const char *key = json_text_at(change, "key"), *value = json_text_at(change, "value");
	const char *name = value ? env_get(&asked->names, value) : NULL;

	if (text_equal(key, "host_port"))
		return mem_printf("reach port %s of your localhost", value);
	if (text_equal(key, "publish"))
		return mem_printf("publish port %s", value);
	return name ? mem_printf("reach %s (the non-public address of %s)", value, name)
		    : mem_printf("reach %s", value);
}

/* Lists the changes that are new to the run, or else those that are not. */
static const char *listed(const struct asked *asked, const json_t *answer, bool added)
{
	struct strv phrases = { 0 };
	const json_t *change;
	size_t i;

	json_array_foreach(json_object_get(answer, "changes"), i, change)
		if (json_is_true(json_object_get(change, "added")) == added)
			strv_push_once(&phrases, describe(asked, change));
	return strv_join(&phrases, ", ");
}

static int save(const json_t *answer, const char *project, bool write, struct error *err)
{
	struct strv entries = { 0 };
	const json_t *change;
	size_t i;

	json_array_foreach(json_object_get(answer, "changes"), i, change)
		strv_push(&entries, mem_printf("%s=%s", json_text_at(change, "key"),
					       json_text_at(change, "value")));
	if (project_save(project, &entries, write, err) == 0)
		return 0;
	return error_prefix(err, write ? "--save failed, so later runs do not get this"
				       : "nothing was changed, because --save would fail");
}

/* A widening removes nothing, so without a terminal it needs no --yes. */
static int agree(const struct settings *settings, const struct asked *asked, const json_t *answer,
		 const char *project, struct error *err)
{
	const char *added = listed(asked, answer, true);

	if (!isatty(STDIN_FILENO) || (!*added && !project))
		return 1;
	if (!asked->live)
		return confirm(settings,
			       mem_printf("Let every later run in %s %s?", project,
					  listed(asked, answer, false)),
			       err);
	return confirm(
		settings,
		mem_printf("Let run %s in %s %s%s?", asked->id, json_text_at(answer, "workdir"),
			   *added ? added : listed(asked, answer, false),
			   project ? mem_printf(", and every later run in %s too", project) : ""),
		err);
}

static void print_text(const struct asked *asked, const json_t *answer, const char *project)
{
	const char *added = listed(asked, answer, true), *known = listed(asked, answer, false);

	if (*added)
		printf("Run %s can now %s.\n", asked->id, text_escape(added));
	if (!asked->live)
		printf("Later runs can %s.\n", text_escape(known));
	else if (*known)
		printf("Run %s could already %s.\n", asked->id, text_escape(known));
	if (project)
		printf("Saved for %s in %s.\n", text_escape(project), text_escape(project_file()));
}

static void print_changes(const struct asked *asked, const json_t *answer, const char *project)
{
	json_t *changes = json_object_get(answer, "changes"), *change;
	size_t i;

	json_array_foreach(changes, i, change) {
		json_object_set_new(change, "run", json_text(asked->id));
		json_object_set_new(change, "saved", json_text(project ? project_file() : NULL));
	}
	print_json(json_pack("{sO}", "changes", changes));
}

static void say_notes(const struct asked *asked, const json_t *answer, const char *project)
{
	struct strv notes = json_to_strv(json_object_get(answer, "notes"));

	strv_extend(&notes, &asked->notes);
	strv_foreach(note, &notes)
		say("%s", note);
	if (project && json_text_at(answer, "config"))
		say("this run was started with --config %s, and such a run does not read %s",
		    json_text_at(answer, "config"), project_file());
}

static int allow_main(const struct settings *settings, struct error *err)
{
	struct asked asked = { 0 };
	const json_t *answer = gather(settings, &asked, err) < 0 ? NULL : ask(&asked, true, err);

	if (!answer)
		return -1;
	const char *project = settings_on(settings, &opt_save)
				      ? project_of(json_text_at(answer, "workdir"))
				      : NULL;

	if (project && check_floor(&asked, err) < 0)
		return error_prefix(err, "nothing was changed");
	if (project && save(answer, project, false, err) < 0)
		return -1;
	if (agree(settings, &asked, answer, project, err) != 1) {
		say("nothing was changed");
		return 1;
	}
	answer = ask(&asked, false, err);
	if (!answer || (project && save(answer, project, true, err) < 0))
		return -1;
	say_notes(&asked, answer, project);
	if (format_is_json(settings))
		print_changes(&asked, answer, project);
	else
		print_text(&asked, answer, project);
	return 0;
}

static const struct opt_wording wording[] = {
	{ &opt_allow_net, "the same as giving HOST[:PORT] after RUN", "none" },
	{ &opt_read, "print the command that restarts the run with PATH readable", "none" },
	{ &opt_write, "print the command that restarts the run with PATH writable", "none" },
	{ 0 },
};

static const struct example examples[] = {
	{ "Let the newest run in this workspace reach a host", "cordon allow last example.org" },
	{ "Let it and later runs of this project use your database",
	  "cordon allow last --host-port 5432 --save" },
	{ "Open its server on port 3000 at your port 3001",
	  "cordon allow last --publish 3001:3000" },
	{ 0 },
};

const struct verb verb_allow = {
	.name = "allow",
	.usage = "[OPTIONS] RUN [HOST[:PORT]...]",
	.summary = "let a live run reach another host or port",
	.about = "Let a live run reach more of the network, without restarting it. RUN is an id "
		 "from `cordon ps`, a unique start of one, or `last`. If HOST resolves to a "
		 "private address, that address is allowed too, on the same ports. At a terminal "
		 "cordon asks first. The run's record keeps each change. What cannot be added to "
		 "a live run, such as a path, is refused with the command to restart with. "
		 "With --save, RUN may have ended.",
	.examples = examples,
	.wording = wording,
	.operands = OPERANDS_WORDS,
	.options = { widen_options,
		     (const struct opt *const[]){ &opt_save, &opt_yes, &opt_format, NULL } },
	.controls = true,
	.main = allow_main,
};
