/* Chooses the changes that a user's run needs: the vendor's own sandbox, its tools, its budgets and
 * its access. Runs in the supervisor, before the launch. */
#include <inttypes.h>

#include "adapter/carry.h"
#include "adapter/command.h"
#include "adapter/detect.h"
#include "adapter/directories.h"
#include "adapter/hand_down.h"
#include "adapter/profile.h"
#include "adapter/profile_files.h"
#include "adapter/provider.h"
#include "base/number.h"
#include "base/text.h"
#include "sandbox/config/floor.h"
#include "sandbox/config/options.h"

/* When the vendor enforces --max-time itself, cordon's deadline falls this much later. */
enum { BUDGET_GRACE_MS = 10000 };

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
				     "sets the mode that was measured, as does --tools shell,edit",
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
	if (!command_apply(builder, profile_get(vendor, "sandbox", state)) && differs)
		return error_refuse(
			err, REFUSAL_RULE_UNENFORCEABLE,
			"%s has no sandbox of its own that cordon can turn %s; leave out "
			"--vendor-sandbox",
			vendor->name, state);
	return 0;
}

void vendor_report_undenied(const struct vendor *vendor, const char *tool, struct request *request)
{
	strv_push_once(&request->undenied, tool);
	strv_push_once(&request->gaps,
		       mem_printf("--tools does not stop %s from using `%s`", vendor->name, tool));
}

/*
 * Denies each tool that the floor leaves out. It allows none, since allowing a tool can stop the
 * agent from asking before it uses that tool.
 */
static void deny_above_floor(struct command_builder *builder)
{
	const struct vendor *vendor = builder->vendor;

	for (enum tool tool = 0; tool < TOOL_COUNT; tool++) {
		const char *name = tool_names[tool];

		if (!floor_accepts(builder->request->settings, FLOOR_TOOLS, tool) &&
		    !command_apply(builder, node_get(profile_get(vendor, "tools", name), "deny")))
			vendor_report_undenied(vendor, name, builder->request);
	}
}

static void grant_tools(struct command_builder *builder)
{
	const struct strv granted = policy_tools_of(builder->request->settings);
	const struct strv reached = command_grant_tools(builder, &granted);

	if (!granted.count)
		deny_above_floor(builder);
	for (const char *const *name = tool_names; granted.count && *name; name++) {
		const bool allowed = strv_has(&granted, *name);

		if (strv_has(&reached, *name))
			continue;
		strv_push(&builder->missed,
			  mem_printf("--tools %s %s", allowed ? "with" : "without", *name));
		if (!allowed)
			vendor_report_undenied(builder->vendor, *name, builder->request);
	}
}

static void hand_down(struct command_builder *builder, bool fixed)
{
	const struct policy_grant grant = policy_grant_of(builder->request);
	const struct handed_grant handed =
		hand_down_choose(builder->vendor, &grant, &builder->request->boundary, fixed);

	hand_down_apply(builder, &handed);
	builder->request->adaptation.limits_network =
		profile_get(builder->vendor, "sandbox", "host") ||
		(profile_get(builder->vendor, "sandbox", "network") && !handed.network);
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
	if (turns && !command_apply(builder, profile_get(builder->vendor, "budgets", "turns")))
		strv_push(&builder->missed, "--max-turns");
	if (time && command_apply(builder, profile_get(builder->vendor, "budgets", "time")))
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

/* Returns the profile's hosts, apart from those that a user's file adds. */
static struct strv own_hosts(const struct vendor *vendor)
{
	const struct node *hosts = node_get(vendor->profile, "hosts");
	struct strv own = { 0 };

	if (!hosts)
		return own;
	if (hosts->text && profile_source_of(hosts->file) != PROFILE_USER)
		strv_push(&own, hosts->text);
	list_foreach(host, hosts)
		if (profile_source_of(host->file) != PROFILE_USER)
			strv_push(&own, host->text);
	return own;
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
	adaptation->own_hosts = own_hosts(vendor);
	adaptation->users_profile = vendor_source(vendor) == PROFILE_USER;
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
	struct command_builder builder = command_begin(vendor, installation, request);

	for (size_t i = 1; i < request->argv.count; i++)
		strv_push(&builder.given, request->argv.at[i]);
	builder.seat = detect_seat(vendor, request, err);
	command_apply(&builder, node_get(vendor->profile, "always"));
	if (!builder.seat || (!sandbox_state->is_subcommand &&
			      set_sandbox(&builder, sandbox_state, sandbox, err) < 0))
		return -1;
	if (sandbox_state->is_subcommand) {
		request->adaptation.is_subcommand = true;
		set_deadline(request, settings_number(request->settings, &opt_max_time, 0));
	} else {
		if (sandbox)
			hand_down(&builder, sandbox_state->fixed);
		grant_tools(&builder);
		set_budgets(&builder);
		command_add_note(&builder);
	}
	if (command_finish(&builder, err) < 0)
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
