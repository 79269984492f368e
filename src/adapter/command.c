/*
 * Builds a vendor's command line, environment and settings from its profile. A "change" is a map in
 * the profile that adds arguments, variables or settings. A measured turn and a user's run apply
 * the same changes, so that what was measured is what runs. Runs in the supervisor or a measurement
 * worker, before the launch.
 */
#include <inttypes.h>
#include <string.h>

#include "adapter/carry.h"
#include "adapter/detect.h"
#include "adapter/directories.h"
#include "adapter/profile.h"
#include "adapter/provider.h"
#include "adapter/settings.h"
#include "base/digest.h"
#include "base/number.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/options.h"

/* When the vendor enforces --max-time itself, cordon's deadline falls this much later. */
enum { BUDGET_GRACE_MS = 10000 };

struct command_builder {
	const struct vendor *vendor;
	struct request *request;
	/* The run's persistent home. It is NULL for a measured turn, which has no user settings. */
	const char *seat;
	struct strv given;   /* The user's command line. */
	struct strv values;  /* NAME=VALUE for each {name} placeholder in the profile. */
	struct strv args;    /* The arguments that cordon adds. */
	struct strv lists;   /* The flags that take a comma-separated list, as FLAG=A,B. */
	struct strv patches; /* JSON merge patches for the vendor's settings, in order. */
	struct strv missed;  /* The cordon options that this vendor has no setting for. */
};

/* Tells whether `change` exists and the command line has one of its `only_with` words, if any. */
static bool applies(const struct command_builder *builder, const struct node *change)
{
	const struct strv needed = profile_list(change, "only_with");

	strv_foreach(word, &needed)
		if (strv_has(&builder->given, word))
			return true;
	return change && !needed.count;
}

/* Sets KEY=VALUE in `entries` for each member of `map`. With `add`, appends to an old value. */
static void apply_members(struct command_builder *builder, const struct node *map,
			  struct strv *entries, bool add)
{
	for (size_t i = 0; map && i < map->count; i++) {
		const char *key = map->at[i].key, *old = add ? env_get(entries, key) : NULL;
		const char *value = profile_fill(map->at[i].text, &builder->values);

		env_set(entries, key, old ? mem_printf("%s,%s", old, value) : value);
	}
}

/* Applies one change. Returns false if it is NULL or does not apply to this command line. */
static bool apply(struct command_builder *builder, const struct node *change)
{
	struct adaptation *adaptation = &builder->request->adaptation;
	const struct strv args = profile_list(change, "args");
	const struct strv directories = profile_list(change, "directories");
	const char *settings = profile_text(change, "settings");

	if (!applies(builder, change))
		return false;
	strv_foreach(arg, &args)
		strv_push(&builder->args, profile_fill(arg, &builder->values));
	apply_members(builder, node_get(change, "lists"), &builder->lists, true);
	apply_members(builder, node_get(change, "env"), &adaptation->env, false);
	strv_extend(&adaptation->directories, &directories);
	auto_json *patch = settings ? profile_fill_json(settings, &builder->values) : NULL;

	if (patch)
		strv_push(&builder->patches, json_line(patch));
	return true;
}

static struct command_builder
begin(const struct vendor *vendor, const struct installation *installation, struct request *request)
{
	struct command_builder builder = { vendor, request };

	request->adaptation = (struct adaptation){ .vendor = vendor->name };
	strv_extend(&request->adaptation.files, &installation->files);
	strv_push(&builder.given, installation->program);
	if (vendor->helper)
		strv_push(&builder.given, vendor->command);
	return builder;
}

/*
 * Merges cordon's patches over the JSON that the user passed in the flag or variable `where`. The
 * vendor reads only one value there, so passing cordon's alone would discard the user's.
 */
static const char *merge_over(const struct command_builder *builder, const char *user_value,
			      const char *where, struct error *err)
{
	auto_json *merged = vendor_settings_parse(user_value ? user_value : "");

	if (!merged) {
		error_set(err, "%s must hold a JSON object for cordon to add this run's settings",
			  where);
		return NULL;
	}
	vendor_settings_merge(merged, &builder->patches);
	return json_line(merged);
}

/* Removes every use of `flag` from the user's command line, and returns its last value or NULL. */
static const char *remove_flag(struct command_builder *builder, const char *flag)
{
	const size_t end = detect_options_end(&builder->given);
	struct strv flags = { 0 }, kept = { 0 };
	const char *value = NULL;

	strv_push(&flags, flag);
	for (size_t i = 0; i < builder->given.count;) {
		const size_t words =
			i && i < end ? detect_flag_at(&builder->given, i, &flags, &value) : 0;

		if (!words)
			strv_push(&kept, builder->given.at[i++]);
		i += words;
	}
	builder->given = kept;
	return value;
}

static int deliver_by_flag(struct command_builder *builder, const char *flag, struct error *err)
{
	const char *user_value = remove_flag(builder, flag);
	const bool file = user_value && user_value[strspn(user_value, " \t\n")] != '{';

	if (file) {
		user_value = vendor_settings_read(builder->vendor, user_value, builder->seat,
						  builder->request->workdir, err);
		if (!user_value) {
			error_prefix(err, "%s", flag);
			return error_advise(
				err, "name a plain file, with no link or \"..\" in its path");
		}
	}
	const char *merged = merge_over(builder, user_value, flag, err);

	if (!merged)
		return -1;
	/*
	 * A settings file may hold secrets, so the merged text goes to a file in the seat. It must
	 * stay off the command line, which the journal records.
	 */
	if (file) {
		const char *copy = mem_printf(".cordon/settings-%s.json", digest_key(merged));

		list_push(&builder->request->adaptation.seat_files,
			  (struct text_file){ copy, merged });
		merged = path_join(builder->seat, copy);
	}
	strv_add(&builder->args, flag, merged, NULL);
	return 0;
}

static int deliver_by_variable(struct command_builder *builder, const char *name, struct error *err)
{
	struct request *request = builder->request;
	const char *user_value =
		builder->seat ? detect_variable(builder->vendor, request->settings, name) : NULL;
	const char *merged = merge_over(builder, user_value, name, err);

	if (!merged)
		return -1;
	/* A value from --env would override the profile's variables, so replace it there. */
	if (user_value)
		request->settings = settings_with(request->settings, &opt_env,
						  mem_printf("%s=%s", name, merged));
	else
		env_set(&request->adaptation.env, name, merged);
	return 0;
}

static int deliver_settings(struct command_builder *builder, struct error *err)
{
	const struct node *channel = node_get(builder->vendor->profile, "settings");

	if (node_get(channel, "file"))
		return vendor_settings_provide(builder->vendor, builder->request, builder->seat,
					       &builder->patches, err);
	if (!builder->patches.count)
		return 0;
	if (node_get(channel, "flag"))
		return deliver_by_flag(builder, profile_text(channel, "flag"), err);
	return deliver_by_variable(builder, profile_text(channel, "variable"), err);
}

/*
 * Returns where cordon's arguments go. If a subcommand may follow the user's options, as in
 * `claude --debug mcp list`, they go first, because the subcommand would reject them.
 */
static size_t insertion_point(const struct command_builder *builder)
{
	const struct strv subcommands = profile_list(builder->vendor->profile, "subcommands");
	const struct strv *given = &builder->given;
	const size_t end = detect_options_end(given);

	for (size_t i = 2; builder->seat && i < end && *given->at[1] == '-'; i++) {
		if (*given->at[i] == '-')
			continue;
		if (strv_has(&subcommands, given->at[i]))
			return 1;
		if (*given->at[i - 1] != '-')
			break;
	}
	return end;
}

/*
 * Delivers the settings and sets the request's argv. cordon's arguments go after the user's
 * options, where they override them and where a flag that takes a list cannot consume the prompt.
 */
static int finish(struct command_builder *builder, struct error *err)
{
	struct strv argv = { 0 };

	if (deliver_settings(builder, err) < 0)
		return -1;
	const size_t end = insertion_point(builder);

	strv_extend(&builder->args, &builder->lists);
	for (size_t i = 0; i <= builder->given.count; i++) {
		if (i == end)
			strv_extend(&argv, &builder->args);
		if (i < builder->given.count)
			strv_push(&argv, builder->given.at[i]);
	}
	builder->request->argv = argv;
	return 0;
}

void vendor_adapt_version(const struct vendor *vendor, const struct installation *installation,
			  struct request *request)
{
	struct command_builder builder = begin(vendor, installation, request);
	const struct strv version_args = profile_list(vendor->profile, "version");

	apply(&builder, node_get(vendor->profile, "always"));
	request->argv = builder.given;
	strv_extend(&request->argv, &version_args);
	if (!version_args.count)
		strv_push(&request->argv, "--version");
}

void vendor_adapt_turn(const struct vendor *vendor, const struct installation *installation,
		       const struct vendor_turn *turn, struct request *request)
{
	struct command_builder builder = begin(vendor, installation, request);
	/* finish() fails only on a user's settings, and a turn has none. */
	struct error impossible;

	env_set(&builder.values, "url", turn->url);
	env_set(&builder.values, "key", turn->key);
	env_set(&builder.values, "prompt", turn->prompt);
	env_set(&builder.values, "command", turn->command ? turn->command : "");
	env_set(&builder.values, "directory", turn->directory ? turn->directory : "");
	apply(&builder, node_get(vendor->profile, "turn"));
	strv_extend(&builder.given, &builder.args);
	builder.args = (struct strv){ 0 };
	apply(&builder, node_get(vendor->profile, "always"));
	apply(&builder, profile_get(vendor, "sandbox", turn->sandbox ? "on" : "off"));
	if (turn->sandbox && turn->directory)
		apply(&builder, profile_get(vendor, "sandbox", "directory"));
	(void)finish(&builder, &impossible);
}

/*
 * Some vendors' default sandbox is stricter than the mode that was measured (the profile's
 * `narrower`). Tells whether the user asked for the wider mode, by --vendor-sandbox on or --tools
 * edit. If the user did not, adds a note that the stricter default is in use.
 */
static bool wants_wider_sandbox(const struct command_builder *builder,
				const struct vendor_sandbox_state *sandbox_state)
{
	const struct node *narrower = profile_get(builder->vendor, "sandbox", "narrower");
	struct request *request = builder->request;
	bool asked = settings_number(request->settings, &opt_vendor_sandbox, 0) == SANDBOX_ON;

	if (!narrower || sandbox_state->source)
		return false;
	settings_foreach(setting, request->settings, &opt_tools)
		asked = asked || text_equal(tool_names[setting->number], "edit");
	if (!asked)
		strv_push(&request->notes,
			  mem_printf("%s's own sandbox is at its default, %s; --vendor-sandbox on "
				     "sets the mode that was measured",
				     builder->vendor->name, narrower->text));
	return asked;
}

/*
 * Sets the vendor's own sandbox to `sandbox`, or refuses if cordon cannot. "Off" is passed even
 * when it seems to be off already, because a sandbox that was turned on by a means that cordon
 * cannot detect would silently break inside cordon's. The exception is a vendor for which passing
 * "off" means rewriting a file in the seat.
 */
static int set_sandbox(struct command_builder *builder,
		       const struct vendor_sandbox_state *sandbox_state, bool sandbox,
		       struct error *err)
{
	const struct vendor *vendor = builder->vendor;
	const char *state = sandbox ? "on" : "off";
	const bool differs = sandbox != sandbox_state->sandbox;
	const bool restate = !sandbox && !profile_get(vendor, "settings", "file");

	if (!differs && !restate && !sandbox_state->unreadable && !sandbox_state->overruled &&
	    !(sandbox && wants_wider_sandbox(builder, sandbox_state)))
		return 0;
	if (differs && sandbox_state->fixed)
		return error_refuse(
			err, REFUSAL_RULE_UNENFORCEABLE,
			"cordon cannot turn %s's own sandbox %s, because %s overrides every "
			"setting that cordon can pass; change it there",
			vendor->name, state, sandbox_state->source);
	builder->given = detect_drop_contrary(vendor, &builder->given, sandbox);
	if (!apply(builder, profile_get(vendor, "sandbox", state)) && differs)
		return error_refuse(
			err, REFUSAL_RULE_UNENFORCEABLE,
			"%s has no sandbox of its own that cordon can turn %s; leave out "
			"--vendor-sandbox",
			vendor->name, state);
	return 0;
}

/* Applies --tools in the profile's order, which matters where two tools set the same flag. */
static void grant_tools(struct command_builder *builder)
{
	const struct settings *settings = builder->request->settings;
	const struct node *tools = node_get(builder->vendor->profile, "tools");
	struct strv granted = { 0 }, reached = { 0 };

	settings_foreach(setting, settings, &opt_tools)
		strv_push(&granted, tool_names[setting->number]);
	if (!granted.count)
		return;
	for (size_t i = 0; tools && i < tools->count; i++) {
		const struct node *tool = &tools->at[i];

		if (apply(builder,
			  node_get(tool, strv_has(&granted, tool->key) ? "allow" : "deny")))
			strv_push(&reached, tool->key);
	}
	for (const char *const *name = tool_names; *name; name++)
		if (!strv_has(&reached, *name))
			strv_push(&builder->missed,
				  mem_printf("--tools %s %s",
					     strv_has(&granted, *name) ? "with" : "without",
					     *name));
}

/* Sets --timeout to `time` milliseconds, unless `time` is 0 or --timeout is already shorter. */
static void set_deadline(struct request *request, int64_t time)
{
	if (time && time < settings_number(request->settings, &opt_timeout, INT64_MAX))
		request->settings = settings_with(request->settings, &opt_timeout,
						  mem_printf("%" PRId64 "ms", time));
}

static void set_budgets(struct command_builder *builder)
{
	struct request *request = builder->request;
	const int64_t turns = settings_number(request->settings, &opt_max_turns, 0);
	int64_t time = settings_number(request->settings, &opt_max_time, 0);
	const struct node *exits = profile_get(builder->vendor, "budgets", "exits");
	json_t *names = exits ? json_object() : NULL;

	env_set(&builder->values, "turns", mem_printf("%" PRId64, turns));
	env_set(&builder->values, "seconds", mem_printf("%" PRId64, (time + 999) / 1000));
	if (turns && !apply(builder, profile_get(builder->vendor, "budgets", "turns")))
		strv_push(&builder->missed, "--max-turns");
	if (time && apply(builder, profile_get(builder->vendor, "budgets", "time")))
		time += time <= DURATION_LIMIT_MS - BUDGET_GRACE_MS ? BUDGET_GRACE_MS : 0;
	else if (time)
		strv_push(&builder->missed, "--max-time (cordon's deadline ends the run instead)");
	set_deadline(request, time);
	if (!exits)
		return;
	list_foreach(code, exits)
		json_object_set_new(names, code->key, json_text(code->text));
	json_object_set_new(detect_gate_record(request), "budget_exits", names);
}

/*
 * Adds what a user's run needs and a measured turn must not have: the user's variables (such as API
 * keys) and set-up, the vendor's hosts, and the settings files to watch.
 */
static void add_user_access(const struct command_builder *builder, bool starts_agent)
{
	const struct vendor *vendor = builder->vendor;
	struct request *request = builder->request;
	struct adaptation *adaptation = &request->adaptation;
	struct strv env = profile_list(vendor->profile, "variables");

	strv_extend(&env, &adaptation->env);
	adaptation->env = env;
	strv_extend(&adaptation->hosts, &vendor->hosts);
	adaptation->unneeded_hosts = profile_list(vendor->profile, "unneeded_hosts");
	adaptation->watch = profile_list(vendor->profile, "watch");
	const struct strv pairs = carry_setup(vendor, request, builder->seat);

	if (!provider_adapt(vendor, request, &pairs) && starts_agent)
		provider_check_login(vendor, request);
	directories_check(vendor, request);
}

int vendor_adapt_run(const struct vendor *vendor, const struct installation *installation,
		     const struct vendor_sandbox_state *sandbox_state, bool sandbox,
		     struct request *request, struct error *err)
{
	struct command_builder builder = begin(vendor, installation, request);

	for (size_t i = 1; i < request->argv.count; i++)
		strv_push(&builder.given, request->argv.at[i]);
	builder.seat = detect_seat(vendor, request, err);
	apply(&builder, node_get(vendor->profile, "always"));
	if (!builder.seat || (!sandbox_state->is_subcommand &&
			      set_sandbox(&builder, sandbox_state, sandbox, err) < 0))
		return -1;
	if (sandbox_state->is_subcommand) {
		request->adaptation.is_subcommand = true;
		set_deadline(request, settings_number(request->settings, &opt_max_time, 0));
	} else {
		grant_tools(&builder);
		set_budgets(&builder);
	}
	if (finish(&builder, err) < 0)
		return -1;
	add_user_access(&builder, !sandbox_state->is_subcommand);
	if (builder.missed.count) {
		strv_push(&request->notes, mem_printf("%s has no setting for %s", vendor->name,
						      strv_join(&builder.missed, ", or for ")));
		json_object_set_new(detect_gate_record(request), "unreached",
				    json_texts(&builder.missed));
	}
	return 0;
}
