/*
 * `cordon trust` approves a workspace's configuration file, or withdraws the approval. Runs in the
 * `cordon` process.
 */
#include <stdio.h>

#include "base/path.h"
#include "base/text.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "sandbox/config/files.h"

static const struct opt opt_revoke = {
	.name = "revoke",
	.kind = OPT_SWITCH,
	.help = "withdraw the approval",
};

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
	if ((revoke ? config_distrust(file, err) : config_trust(file, &asked, err)) < 0)
		return -1;
	list_foreach(setting, &asked)
		strv_push(&flags,
			  mem_printf("--%s %s", setting->opt->name, text_quote(setting->text)));
	if (settings_number(settings, &opt_format, FORMAT_TEXT) == FORMAT_JSON) {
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
		 "change, because it can widen what a run may reach.",
	.examples = examples,
	.options = { (const struct opt *const[]){ &opt_revoke, &opt_format, NULL } },
	.controls = true,
	.main = trust_main,
};
