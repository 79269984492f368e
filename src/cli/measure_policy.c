/* Turns the options of `cordon measure` into a shape for each agent. Runs in the `cordon` process.
 */
#include "cli/measure_policy.h"

#include "adapter/permissions.h"
#include "base/path.h"
#include "cli/say.h"
#include "gate/sections.h"
#include "sandbox/config/files.h"
#include "sandbox/config/floor.h"
#include "sandbox/net/allowlist.h"

enum repository_choice { REPOSITORY_AUTO, REPOSITORY_YES, REPOSITORY_NO };

static const struct opt opt_repository = {
	.name = "repository",
	.kind = OPT_CHOICE,
	.choices = (const char *const[]){ "auto", "yes", "no", NULL },
	.value = "ANSWER",
	.help = "whether to measure for a workspace that is in a git repository",
	.by_default = "auto, which is as the working directory",
};
static const struct opt opt_permission = {
	.name = "permission",
	.kind = OPT_TEXT,
	.many = true,
	.commas = true,
	.value = "NAME[=VALUE]",
	.help = "measure as if the agent had this permission flag of its own, by the name in its "
		"profile",
	.by_default = "those in the agent's settings",
};

const struct opt *const measure_policy_options[] = {
	&opt_write, &opt_allow_net, &opt_allow_http, &opt_host_port,  &opt_publish,    &opt_hide,
	&opt_tools, &opt_seat,	    &opt_carry,	     &opt_repository, &opt_permission, &opt_config,
	NULL,
};

/* The turns never see these paths and hosts, so a typo would otherwise change the shape unseen. */
static int check_flags(const struct settings *settings, struct error *err)
{
	struct allow_list hosts = { 0 };

	settings_foreach(setting, settings, &opt_write)
		if (!path_resolve(setting->text, NULL)) {
			error_sys(err, "--write", setting->text);
			return error_usage(err, "%s; check the path", mem_dup(err->text));
		}
	settings_foreach(setting, settings, &opt_allow_net)
		if (allow_add(&hosts, setting->text, err) < 0)
			return -1;
	return 0;
}

/* A measurement's control would run the user's own command with no sandbox. */
static int check_launcher(struct error *err)
{
	const struct floor *required;

	if (config_read_floor(&required, err) < 0)
		return -1;
	if (!required)
		return 0;
	return error_refuse(err, REFUSAL_POLICY_FLOOR,
			    "%s:%d sets a floor, and a measurement also runs its launcher with no "
			    "sandbox; measure it on another machine",
			    required->file, required->line);
}

static int choose_for(struct request request, struct subject *subject, struct error *err)
{
	const struct vendor *vendor =
		vendor_for_version(subject->vendor, subject->installation.version);
	const int64_t repository =
		settings_number(request.settings, &opt_repository, REPOSITORY_AUTO);
	struct strv named = { 0 };

	if (gate_sections_apply(&request.settings, vendor, NULL, err) < 0)
		return -1;
	subject->policy = policy_shape_of(vendor, &request);
	subject->read_only_seat = settings_on(request.settings, &opt_read_only_seat);
	/* A launcher is not run in any workspace of the user's. */
	if (repository != REPOSITORY_AUTO || subject->launcher.count)
		subject->policy.repository = repository == REPOSITORY_YES;
	settings_foreach(setting, request.settings, &opt_permission)
		strv_push(&named, setting->text);
	return named.count ? permissions_select(vendor, &named, &subject->policy.permissions, err)
			   : 0;
}

/* A configuration that no run could start with does not stop the check of the agents themselves. */
static int load_files(struct settings *settings, struct error *err)
{
	if (settings_get(settings, &opt_config))
		return config_load(settings, err);
	struct error fault = { 0 };

	if (!settings->command.count && config_load(settings, &fault) < 0)
		say("measuring without the configuration: %s", fault.text);
	return 0;
}

/*
 * Only the shape is taken from the files. Their variables and paths stay out of the turns, since
 * either could bring code into the unconfined control.
 */
int measure_policy_choose(const struct settings *settings, const char *workdir,
			  struct subjects *vendors, struct error *err)
{
	struct settings *configured = settings_copy(settings);

	if ((settings->command.count && check_launcher(err) < 0) ||
	    check_flags(settings, err) < 0 || load_files(configured, err) < 0)
		return -1;
	list_foreach(subject, vendors)
		if (choose_for((struct request){ .settings = configured, .workdir = workdir },
			       subject, err) < 0)
			return -1;
	return 0;
}
