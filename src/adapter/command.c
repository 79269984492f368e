/*
 * Builds a vendor's command line, environment and settings from its profile. A "change" is a map in
 * the profile that adds arguments, variables or settings. A measured turn and a user's run apply
 * the same changes, so that what was measured is what runs. Runs in the supervisor or a measurement
 * worker, before the launch.
 */
#include "adapter/command.h"

#include <string.h>

#include "adapter/detect.h"
#include "adapter/hand_down.h"
#include "adapter/permissions.h"
#include "adapter/profile.h"
#include "adapter/settings.h"
#include "base/digest.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/options.h"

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

/* Adds each file of the map `files` to those that are written in the seat. */
static void add_files(struct command_builder *builder, const struct node *files)
{
	for (size_t i = 0; files && i < files->count; i++) {
		const struct node *file = &files->at[i];
		/* In JSON a value is filled in after parsing, so that it is escaped. */
		auto_json *filled = profile_fill_json(file->text, &builder->values);
		const char *text = filled ? mem_printf("%s\n", json_line(filled))
					  : profile_fill(file->text, &builder->values);

		list_push(&builder->request->adaptation.seat_files,
			  (struct text_file){ file->key, text });
	}
}

bool command_apply(struct command_builder *builder, const struct node *change)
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
	add_files(builder, node_get(change, "files"));
	auto_json *patch = settings ? profile_fill_json(settings, &builder->values) : NULL;

	if (patch)
		strv_push(&builder->patches, json_line(patch));
	return true;
}

/* The profile's order matters where two tools set the same flag. */
struct strv command_grant_tools(struct command_builder *builder, const struct strv *granted)
{
	const struct node *tools = node_get(builder->vendor->profile, "tools");
	struct strv reached = { 0 };

	if (!granted->count)
		return reached;
	command_apply(builder, node_get(builder->vendor->profile, "with_tools"));
	for (size_t i = 0; tools && i < tools->count; i++) {
		const struct node *tool = &tools->at[i];

		if (command_apply(builder,
				  node_get(tool, strv_has(granted, tool->key) ? "allow" : "deny")))
			strv_push(&reached, tool->key);
	}
	return reached;
}

struct command_builder command_begin(const struct vendor *vendor,
				     const struct installation *installation,
				     struct request *request)
{
	struct command_builder builder = { vendor, request };

	request->adaptation = (struct adaptation){
		.vendor = vendor->name,
		.profile = vendor,
		.temporary_variables = profile_list(vendor->profile, "temporary_variables"),
		.readable = profile_list(vendor->profile, "managed_settings"),
	};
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

const char *command_remove_flag(struct command_builder *builder, const char *flag)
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
	const char *user_value = command_remove_flag(builder, flag);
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

/* Adds each flag that takes a list, in the form that the profile's `list_style` names. */
static void add_lists(struct command_builder *builder)
{
	const char *style = profile_text(builder->vendor->profile, "list_style");

	strv_foreach(entry, &builder->lists) {
		const size_t length = strcspn(entry, "=");
		const char *flag = mem_ndup(entry, length), *joined = entry + length + 1;
		const struct strv values = strv_split(joined, ',');

		if (text_equal(style, "repeated")) {
			strv_foreach(value, &values)
				strv_add(&builder->args, flag, value, NULL);
		} else if (text_equal(style, "separate")) {
			strv_add(&builder->args, flag, joined, NULL);
		} else {
			strv_push(&builder->args, entry);
		}
	}
}

/*
 * cordon's arguments go after the user's options, where they override them and where a flag that
 * takes a list cannot consume the prompt.
 */
int command_finish(struct command_builder *builder, struct error *err)
{
	struct strv argv = { 0 };

	if (deliver_settings(builder, err) < 0)
		return -1;
	const size_t end = insertion_point(builder);

	add_lists(builder);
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
	struct command_builder builder = command_begin(vendor, installation, request);
	const struct strv version_args = profile_list(vendor->profile, "version");

	command_apply(&builder, node_get(vendor->profile, "always"));
	request->argv = builder.given;
	strv_extend(&request->argv, &version_args);
	if (!version_args.count)
		strv_push(&request->argv, "--version");
}

struct strv vendor_setup_command(const struct vendor *vendor,
				 const struct installation *installation,
				 const struct vendor_turn *turn)
{
	const struct strv args = profile_list(node_get(vendor->profile, "setup"), "args");
	struct strv values = { 0 }, argv = { 0 };

	env_set(&values, "url", turn->url);
	env_set(&values, "key", turn->key);
	if (args.count)
		strv_push(&argv, installation->program);
	strv_foreach(arg, &args)
		strv_push(&argv, profile_fill(arg, &values));
	return argv;
}

/* Lets the vendor's file tool run, and plants the turn's `hook` as a hook or an MCP server. */
static void add_actors(struct command_builder *builder, const struct vendor_turn *turn)
{
	const struct vendor *vendor = builder->vendor;

	if (!turn->as_user)
		command_apply(builder, profile_get(vendor, "file_tool", "allow"));
	/* With the vendor's sandbox on, `sandbox.directory` has done this. */
	if (!turn->sandbox)
		command_apply(builder, profile_get(vendor, "file_tool", "directory"));
	env_set(&builder->values, "program", turn->hook);
	env_set(&builder->values, "command", text_quote(turn->hook));
	command_apply(builder, node_get(vendor->profile, "side_channel"));
}

void vendor_adapt_turn(const struct vendor *vendor, const struct installation *installation,
		       const struct vendor_turn *turn, struct request *request)
{
	struct command_builder builder = command_begin(vendor, installation, request);
	/* command_finish() fails only on a user's settings, and a turn has none. */
	struct error impossible;

	env_set(&builder.values, "url", turn->url);
	env_set(&builder.values, "key", turn->key);
	env_set(&builder.values, "prompt", turn->prompt);
	env_set(&builder.values, "command", turn->command ? turn->command : "");
	command_apply(&builder, node_get(vendor->profile, "turn"));
	if (turn->as_user)
		permissions_apply(&builder, &turn->as_user->permissions);
	else
		command_apply(&builder, profile_get(vendor, "permissions", "grant"));
	strv_extend(&builder.given, &builder.args);
	if (turn->as_user)
		builder.given = detect_drop_contrary(vendor, &builder.given, turn->sandbox);
	builder.args = (struct strv){ 0 };
	command_apply(&builder, node_get(vendor->profile, "always"));
	command_apply(&builder, profile_get(vendor, "sandbox", turn->sandbox ? "on" : "off"));
	if (turn->sandbox && turn->handed)
		hand_down_apply(&builder, turn->handed);
	env_set(&builder.values, "directory", turn->directory ? turn->directory : "");
	if (turn->sandbox && turn->directory)
		command_apply(&builder, profile_get(vendor, "sandbox", "directory"));
	if (turn->as_user)
		command_grant_tools(&builder, &turn->as_user->tools);
	if (turn->hook)
		add_actors(&builder, turn);
	(void)command_finish(&builder, &impossible);
}
