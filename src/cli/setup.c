/*
 * `cordon setup` brings installed agents under cordon, or undoes that. Runs in the `cordon`
 * process, and starts no agent.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/confirm.h"
#include "cli/say.h"
#include "cli/setup_report.h"
#include "cli/verb.h"
#include "sandbox/config/files.h"
#include "sandbox/config/options.h"
#include "setup/git_setting.h"
#include "setup/saved.h"

static const struct opt opt_remove = {
	.name = "remove",
	.kind = OPT_SWITCH,
	.help = "remove the settings and the scripts that setup added",
};

struct dialogue {
	const struct settings *settings;
	bool json;
	bool changed;
	bool unanswered; /* There was something to ask, and nobody to ask. */
};

/* JSON comes out only at the end, so with it a question would be about something unseen. */
static bool agrees(struct dialogue *dialogue, const char *question)
{
	struct error ignored;

	if (!settings_on(dialogue->settings, &opt_yes) &&
	    (dialogue->json || !isatty(STDIN_FILENO))) {
		dialogue->unanswered = true;
		return false;
	}
	const bool yes = confirm(dialogue->settings, question, &ignored) > 0;

	dialogue->changed = dialogue->changed || yes;
	return yes;
}

/* Each token is a question of its own, because each gives the agent an account of the user's. */
static int offer_credentials(struct dialogue *dialogue, const struct agent_survey *agent,
			     struct error *err)
{
	const char *name = agent->vendor->name;
	struct settings accepted = { 0 };

	list_foreach(token, &agent->tokens)
		if (agrees(dialogue, mem_printf("Let %s use %s at %s, without seeing it?", name,
						token->name, strv_join(&token->hosts, ", "))))
			list_push(&accepted, (struct setting){ &opt_secret, token->entry });
	if (agent->can_borrow && agrees(dialogue, mem_printf("Let %s borrow your login?", name)))
		settings_force(&accepted, &opt_login, "borrow");
	return accepted.count ? saved_add_grants(name, &accepted, err) : 0;
}

static int offer(struct dialogue *dialogue, const struct agent_survey *agent, struct error *err)
{
	const char *name = agent->vendor->name;

	if (agent->reads.count && agrees(dialogue, mem_printf("Let %s read those paths?", name)) &&
	    saved_add_grants(name, &agent->reads, err) < 0)
		return -1;
	if (agent->registries.count &&
	    agrees(dialogue,
		   mem_printf("Let %s reach those registries, and so send data to them?", name)) &&
	    saved_add_grants(name, &agent->registries, err) < 0)
		return -1;
	if (offer_credentials(dialogue, agent, err) < 0)
		return -1;
	if (agent->wants_shim &&
	    agrees(dialogue, mem_printf("Install the script that starts `%s` through cordon?",
					agent->vendor->command)))
		return saved_add_shim(agent->vendor, err);
	return 0;
}

static int offer_git_setting(struct dialogue *dialogue, struct error *err)
{
	if (!git_setting_is_missing())
		return 0;
	if (!dialogue->json)
		puts("git obeys any directory that looks like a bare repository, and a run can "
		     "make "
		     "one.\nWith safe.bareRepository=explicit, git uses a bare repository only if "
		     "--git-dir names it.");
	return agrees(dialogue, "Add that to your global git settings?") ? git_setting_add(err) : 0;
}

static void print_unchanged(const struct dialogue *dialogue)
{
	puts(dialogue->unanswered
		     ? "Nothing was changed. Pass --yes to go ahead, or run this at a terminal."
		     : "Nothing was changed.");
}

static int set_up(struct dialogue *dialogue, struct error *err)
{
	struct survey survey = { 0 };

	if (survey_take(&dialogue->settings->words, &survey, err) < 0)
		return -1;
	say_progress(NULL);
	list_foreach(agent, &survey) {
		if (!dialogue->json)
			setup_report_agent(agent);
		if (offer(dialogue, agent, err) < 0)
			return -1;
		if (!dialogue->json)
			puts("");
	}
	if (survey.count && offer_git_setting(dialogue, err) < 0)
		return -1;
	if (dialogue->json) {
		print_json(setup_report_json(&survey, dialogue->changed));
	} else if (!survey.count) {
		puts("No agent that cordon knows is on PATH. Install one, and run this again.");
	} else {
		if (dialogue->changed)
			puts("Saved. `cordon setup --remove` undoes it.");
		else
			print_unchanged(dialogue);
		setup_report_ending(&survey);
	}
	list_foreach(agent, &survey)
		if (agent->problem)
			return error_set(
				err, "%s was not set up: %s%s", agent->vendor->name, agent->problem,
				strstr(agent->problem, config_setup_file())
					? "; `cordon setup --remove` drops what setup saved earlier"
					: "");
	return 0;
}

/* Lists the vendors that were set up, narrowed to `words` unless that is empty. */
static int choose_removals(const struct strv *words, struct strv *chosen, struct error *err)
{
	struct strv saved = { 0 };

	if (saved_vendors(&saved, err) < 0)
		return -1;
	if (!words->count)
		*chosen = saved;
	strv_foreach(word, words) {
		const struct vendor *vendor =
			strv_has(&saved, word) ? NULL : vendor_find(word, err);
		const char *name = vendor ? vendor->name : word;

		if (strv_has(&saved, name))
			strv_push_once(chosen, name);
		else if (!vendor)
			return -1;
	}
	return 0;
}

static int take_down(struct dialogue *dialogue, struct error *err)
{
	struct strv chosen = { 0 };

	if (choose_removals(&dialogue->settings->words, &chosen, err) < 0)
		return -1;
	if (chosen.count && !dialogue->json)
		printf("To remove: the settings and the script that setup added for %s.\n",
		       text_escape(strv_join(&chosen, ", ")));
	if (chosen.count && agrees(dialogue, "Remove them?"))
		strv_foreach(name, &chosen)
			if (saved_remove(name, err) < 0)
				return -1;
	if (!dialogue->settings->words.count && git_setting_was_added() &&
	    agrees(dialogue, "Remove safe.bareRepository from your global git settings?") &&
	    git_setting_remove(err) < 0)
		return -1;
	if (dialogue->json)
		print_json(json_pack("{sosb}", "remove", json_texts(&chosen), "changed",
				     dialogue->changed));
	else if (dialogue->changed)
		puts("Removed. In a shell that is already open, run `hash -r`.");
	else
		print_unchanged(dialogue);
	return 0;
}

static int setup_main(const struct settings *settings, struct error *err)
{
	struct dialogue dialogue = { settings, format_is_json(settings) };

	return (settings_on(settings, &opt_remove) ? take_down : set_up)(&dialogue, err);
}

static const struct example examples[] = {
	{ "Set up every installed agent, with a question for each step", "cordon setup" },
	{ "Set up Claude Code, and accept all that is offered", "cordon setup claude-code --yes" },
	{ "Undo it", "cordon setup --remove" },
	{ 0 },
};

const struct verb verb_setup = {
	.name = "setup",
	.usage = "[OPTIONS] [VENDOR...]",
	.summary = "bring your installed agents under cordon",
	.about = "For each installed agent, or each VENDOR, show which of your settings a run gets "
		 "and which it does not. Offer to allow the paths that the agent's hooks and MCP "
		 "servers need and the registries that your package managers use; to let the agent "
		 "use "
		 "your tokens and your login, which stay outside the run; and to install a "
		 "script that starts the agent through cordon when you type its "
		 "command. Also offer git's setting safe.bareRepository=explicit. "
		 "Without a terminal or --yes, nothing is changed.",
	.examples = examples,
	.operands = OPERANDS_WORDS,
	.options = { (const struct opt *const[]){ &opt_yes, &opt_remove, &opt_format, NULL } },
	.controls = true,
	.main = setup_main,
};
