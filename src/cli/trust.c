/*
 * `cordon trust` approves a workspace's configuration file, or withdraws the approval. Runs in the
 * `cordon` process.
 */
#include <stdio.h>

#include "base/path.h"
#include "base/text.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "gate/sections.h"
#include "sandbox/config/files.h"

static const struct opt opt_revoke = {
	.name = "revoke",
	.kind = OPT_SWITCH,
	.help = "withdraw the approval",
};

static int approve(const char *file, struct settings *asked, struct error *err)
{
	const struct settings *checked = asked;
	struct error ignored;

	if (config_trust(file, asked, err) < 0)
		return -1;
	if (gate_sections_apply(&checked, NULL, NULL, err) == 0)
		return 0;
	config_distrust(file, &ignored);
	return -1;
}

static int withdraw(const char *file, struct error *err)
{
	const char *twin = config_trusted_twin(file);

	if (config_distrust(file, err) < 0)
		return -1;
	return !twin ? 0
		     : error_set(err,
				 "%s is still trusted, because it is the same as %s; run `cordon "
				 "trust --revoke` in %s",
				 file, twin, path_parent(twin));
}

static int trust_main(const struct settings *settings, struct error *err)
{
	const char *workdir = path_current(err);
	const char *file = workdir ? config_workspace_file(workdir) : NULL;
	const bool revoke = settings_on(settings, &opt_revoke);
	struct settings asked = { 0 };
	struct strv flags = { 0 };

	if (!file)
		return !workdir ? -1
				: error_set(err,
					    "there is no " CONFIG_WORKSPACE_FILE " in %s or at "
					    "the top of its repository; write one first",
					    workdir);
	if ((revoke ? withdraw(file, err) : approve(file, &asked, err)) < 0)
		return -1;
	list_foreach(setting, &asked)
		strv_push(&flags,
			  mem_printf("--%s %s%s", setting->opt->name, text_quote(setting->text),
				     setting->section ? mem_printf(" (for %s)", setting->section)
						      : ""));
	if (format_is_json(settings)) {
		print_json(json_pack("{sosbso}", "file", json_text(file), "trusted", !revoke,
				     "settings", json_texts(&flags)));
		return 0;
	}
	printf(revoke ? "%s is not trusted.\n" : "Trusted %s, until it changes.\n",
	       text_escape(file));
	strv_foreach(flag, &flags)
		printf("  %s\n", text_escape(flag));
	return 0;
}

static const struct example examples[] = {
	{ "Approve the file, once you have read it", "cordon trust" },
	{ "Withdraw the approval", "cordon trust --revoke" },
	{ 0 },
};

const struct verb verb_trust = {
	.name = "trust",
	.usage = "[OPTIONS]",
	.summary = "approve this project's .cordon.yaml",
	.about = "Approve this project's .cordon.yaml, and print the settings in it. cordon "
		 "refuses to use that file until you approve it, and again after each "
		 "change, because it can widen what a run may reach. The approval also covers the "
		 "same file in a linked git worktree.",
	.examples = examples,
	.options = { (const struct opt *const[]){ &opt_revoke, &opt_format, NULL } },
	.controls = true,
	.main = trust_main,
};
