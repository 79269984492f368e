/* Formats the survey of `cordon setup`. Runs in the `cordon` process. */
#include "cli/setup_report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "report/columns.h"
#include "sandbox/config/shims.h"
#include "setup/saved.h"

static void print_row(const char *label, const char *text)
{
	printf("  %-12s %s\n", label, text_escape(text));
}

/* Neighbours that have one reason share a row. */
static void print_omissions(const char *label, const struct omissions *omissions)
{
	struct strv names = { 0 };

	for (size_t i = 0; i < omissions->count; i++) {
		const char *reason = omissions->at[i].reason;

		strv_push(&names, omissions->at[i].name);
		if (i + 1 < omissions->count && text_equal(reason, omissions->at[i + 1].reason))
			continue;
		print_row(label, mem_printf("%s: %s", strv_join(&names, ", "), reason));
		names = (struct strv){ 0 };
	}
}

/* A skill can have hundreds of files, so those more than two levels deep are counted instead. */
static void print_carried(const struct strv *sorted)
{
	for (size_t i = 0, count; i < sorted->count; i += count) {
		const char *path = sorted->at[i], *first = strchr(path, '/');
		const char *second = first ? strchr(first + 1, '/') : NULL;
		const char *group = second ? mem_ndup(path, (size_t)(second - path) + 1) : NULL;

		count = 1;
		while (group && i + count < sorted->count &&
		       text_after(sorted->at[i + count], group))
			count++;
		print_row("carried", count > 1 ? mem_printf("~/%s (%zu files)", group, count)
					       : mem_printf("~/%s", path));
	}
	if (!sorted->count)
		print_row("carried", "nothing");
}

void setup_report_agent(const struct agent_survey *agent)
{
	printf("%s (%s)\n", agent->vendor->name, text_escape(columns_path(agent->program)));
	if (agent->problem) {
		print_row("cannot run", agent->problem);
		return;
	}
	print_carried(&agent->carried);
	print_omissions("left out", &agent->left_out);
	print_omissions("not offered", &agent->withheld);
	list_foreach(grant, &agent->reads)
		print_row("to allow", mem_printf("--read %s, for a hook or an MCP server",
						 text_quote(grant->text)));
	list_foreach(grant, &agent->registries)
		print_row("to allow", mem_printf("--%s %s, a registry of %s", grant->opt->name,
						 text_quote(grant->text), grant->origin.label));
	list_foreach(token, &agent->tokens)
		print_row("to allow",
			  mem_printf("--secret %s@%s, from %s", token->name,
				     strv_join(&token->hosts, ","), columns_path(token->from)));
	if (agent->can_borrow)
		print_row("to allow",
			  "--login borrow, to use your subscription with its tokens kept "
			  "outside the run; the vendor's terms may restrict passing them "
			  "through a proxy, so check those first");
	print_row(agent->wants_shim ? "to install" : "installed",
		  columns_path(saved_shim_path(agent->vendor)));
}

static bool shim_comes_first(const struct vendor *vendor)
{
	const char *found = path_search(vendor->command, getenv("PATH"), "/");

	return found && shims_recognise(found);
}

static bool shell_is(const char *name)
{
	const char *shell = getenv("SHELL");

	return shell && text_equal(path_name(shell), name);
}

static const char *path_line(void)
{
	return mem_printf(shell_is("fish") ? "set -gx PATH %s $PATH" : "export PATH=%s:\"$PATH\"",
			  text_quote(shims_directory()));
}

static const char *startup_file(void)
{
	if (shell_is("fish"))
		return "~/.config/fish/config.fish";
	if (shell_is("zsh"))
		return "~/.zshrc";
	return shell_is("bash") ? "~/.bashrc" : "~/.profile";
}

void setup_report_ending(const struct survey *survey)
{
	struct strv unconfined = { 0 };

	list_foreach(manager, &survey->unasked)
		printf("The registries of %s are unknown: %s.\n", manager->name,
		       text_escape(manager->reason));
	list_foreach(agent, survey)
		if (saved_has_shim(agent->vendor) && !shim_comes_first(agent->vendor))
			strv_push(&unconfined, agent->vendor->command);
	if (unconfined.count)
		printf("Typing %s is not confined yet. Add this line at the end of %s, remove any\n"
		       "alias of that name, and open a new terminal:\n\n  %s\n",
		       text_escape(text_choices(unconfined.at)), startup_file(),
		       text_escape(path_line()));
}

static json_t *omissions_json(const struct omissions *omissions)
{
	json_t *array = json_array();

	list_foreach(omission, omissions)
		json_array_append_new(array, json_pack("{soso}", "name", json_text(omission->name),
						       "reason", json_text(omission->reason)));
	return array;
}

static json_t *tokens_json(const struct token_offers *tokens)
{
	json_t *array = json_array();

	list_foreach(token, tokens)
		json_array_append_new(array, json_pack("{sososo}", "name", json_text(token->name),
						       "hosts", json_texts(&token->hosts), "from",
						       json_text(token->from)));
	return array;
}

static json_t *agent_json(const struct agent_survey *agent)
{
	json_t *reads = json_array(), *registries = json_array();

	list_foreach(grant, &agent->reads)
		json_array_append_new(reads, json_text(grant->text));
	list_foreach(grant, &agent->registries)
		json_array_append_new(
			registries, json_pack("{ssssso}", "manager", grant->origin.label, "option",
					      grant->opt->name, "value", json_text(grant->text)));
	return json_pack(
		"{sssososososososososbs{sosbsb}}", "vendor", agent->vendor->name, "program",
		json_text(agent->program), "problem", json_text(agent->problem), "carried",
		json_texts(&agent->carried), "left_out", omissions_json(&agent->left_out), "read",
		reads, "not_offered", omissions_json(&agent->withheld), "registries", registries,
		"secrets", tokens_json(&agent->tokens), "borrow_login", agent->can_borrow, "shim",
		"path", json_text(saved_shim_path(agent->vendor)), "installed",
		saved_has_shim(agent->vendor), "first_on_path", shim_comes_first(agent->vendor));
}

json_t *setup_report_json(const struct survey *survey, bool changed)
{
	json_t *agents = json_array();

	list_foreach(agent, survey)
		json_array_append_new(agents, agent_json(agent));
	return json_pack("{sosososb}", "agents", agents, "unasked",
			 omissions_json(&survey->unasked), "path_line", json_text(path_line()),
			 "changed", changed);
}
