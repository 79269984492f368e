/*
 * Decides what a command is: a plain command, an agent that the gate can check, or an agent that it
 * cannot. The decision follows the program that would run, however the command spells it. Runs in
 * the supervisor, before the plan is made.
 */
#include <string.h>
#include <unistd.h>

#include "adapter/image.h"
#include "adapter/wrapper.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/text.h"
#include "gate/agent.h"
#include "gate/agent_floor.h"
#include "gate/gate.h"
#include "gate/sections.h"
#include "sandbox/config/custody.h"
#include "sandbox/run/floor_check.h"
#include "secrets/secrets.h"

static bool gate_is_required(const struct settings *settings)
{
	return settings_number(settings, &opt_gate, GATE_MEASURE) == GATE_REQUIRE;
}

static bool wants_container(const struct settings *settings)
{
	const int64_t asked = settings_number(settings, &opt_confinement, CONFINEMENT_AUTO);

	return asked == CONFINEMENT_CONTAINER ||
	       (asked == CONFINEMENT_AUTO && settings_get(settings, &opt_image));
}

/*
 * Returns a flag that only an agent can honour, or NULL. In a configuration file such an option is
 * only a default, which a plain command ignores.
 */
static const struct setting *agent_flag(const struct settings *settings)
{
	static const struct opt *const for_vendors[] = { &opt_tools, &opt_max_turns, &opt_max_time,
							 &opt_vendor_sandbox };

	for (size_t i = 0; i < COUNT(for_vendors); i++) {
		const struct setting *asked = settings_get(settings, for_vendors[i]);

		if (asked && setting_is_flag(asked) &&
		    (asked->opt != &opt_vendor_sandbox || asked->number == SANDBOX_ON))
			return asked;
	}
	return NULL;
}

static int admit_plain(struct request *request, struct error *err)
{
	const struct setting *asked = agent_flag(request->settings);

	if (asked)
		return error_refuse(err, REFUSAL_RULE_UNENFORCEABLE,
				    "%s is for agents, and '%.200s' is not one that cordon "
				    "knows; drop it, or name the agent with --vendor",
				    asked->origin.label, *request->argv.at);
	if (image_settle(&request->settings, NULL, NULL, err) < 0)
		return -1;
	return gate_choose_boundary(request, false, err);
}

/* Applies the bypass policy to an agent that is launched as `seat_owner`, or as a plain command. */
static int check_bypass_as(const struct request *request, const struct invocation *found,
			   const char *seat_owner, struct error *err)
{
	const struct setting *never = vendor_bypass_ban(request->settings);
	struct request inner = wrapper_request(request, found);

	inner.seat = gate_seat(request, seat_owner, err);
	if (!inner.seat || vendor_check_bypass(found->vendor, &inner, err) < 0)
		return -1;
	if (never && found->opaque)
		return error_refuse(err, REFUSAL_BYPASS_REFUSED,
				    "bypass is `never` (%s), and cordon cannot see how %s is "
				    "started: %s; start the agent directly",
				    never->origin.label, found->vendor->name, found->obstacle);
	return 0;
}

static int refuse_unchecked(const struct invocation *found, const char *why, struct error *err)
{
	return error_refuse(
		err, REFUSAL_CELL_UNMEASURED,
		"the gate is `require`, and %s cannot be checked: %s; start it as `%s`, "
		"with no wrapper or --vendor",
		found->vendor->name, why, found->vendor->command);
}

/* Admits an agent as a plain command and says so, if the gate and the bypass policy allow that. */
static int admit_unchecked(struct request *request, const struct invocation *found, const char *why,
			   struct error *err)
{
	const struct setting *asked = agent_flag(request->settings);

	if (agent_floor_check_unchecked(request->settings, found->vendor, why, err) < 0)
		return -1;
	if (asked)
		return error_refuse(err, REFUSAL_RULE_UNENFORCEABLE,
				    "cordon cannot pass %s to %s: %s; drop it, or start the agent "
				    "directly",
				    asked->origin.label, found->vendor->name, why);
	if (admit_plain(request, err) < 0 || check_bypass_as(request, found, NULL, err) < 0)
		return -1;
	if (gate_is_required(request->settings) &&
	    request->boundary.confinement != CONFINEMENT_NONE)
		return refuse_unchecked(found, why, err);
	strv_push(&request->notes,
		  mem_printf("%s, not checked for this run (%s)", found->vendor->name, why));
	return 0;
}

static int admit_direct(struct request *request, const struct vendor *vendor, const char *word,
			bool dry_run, struct error *err)
{
	struct installed installed = { vendor };

	if (vendor_locate(vendor, word, request->workdir, &installed.installation, err) == 0)
		return gate_admit_agent(request, &installed, dry_run, err);
	/*
	 * An agent that is not installed goes on to exit 127, as in a shell. With a container it is
	 * refused instead, because the image might hold a copy that was never measured.
	 */
	if (installed.installation.program || vendor->helper ||
	    settings_get(request->settings, &opt_image) || wants_container(request->settings))
		return -1;
	*err = (struct error){ 0 };
	return gate_choose_boundary(request, false, err);
}

/* Returns why a wrapped agent cannot be checked, or NULL. */
static const char *obstacle_to(const struct request *request, const struct invocation *found)
{
	if (found->obstacle)
		return found->obstacle;
	if (access(found->program, X_OK) < 0)
		return "its script is not executable by itself";
	if (wants_container(request->settings))
		return "a wrapper starts it inside the image";
	/* Such a wrapper would be handed the agent's login, and could start anything. */
	strv_foreach(wrapper, &found->wrappers)
		if (custody_is_exposed(wrapper, &request->agent_writable))
			return mem_printf("a run could have replaced %s", wrapper);
	return NULL;
}

/*
 * Takes the wrappers' variables back out of the settings of `inner`, since the wrappers set them.
 * Fails if a wrapper would undo a variable that the adaptation needs.
 */
static int leave_variables(struct request *inner, const struct invocation *found, size_t first,
			   struct error *err)
{
	struct settings *settings = settings_copy(inner->settings);
	const size_t end = first + found->assigned.count;
	struct strv needed = { 0 };

	settings->count = first;
	strv_extend(&needed, &inner->adaptation.env);
	for (size_t i = end; i < inner->settings->count; i++) {
		settings->at[settings->count++] = inner->settings->at[i];
		if (inner->settings->at[i].opt == &opt_env)
			strv_push(&needed, inner->settings->at[i].text);
	}
	inner->settings = settings;
	strv_foreach(entry, &needed) {
		const char *equals = strchr(entry, '='),
			   *name = mem_ndup(entry, strcspn(entry, "="));
		const char *value = env_get(&found->assigned, name);

		if (equals &&
		    (value ? !text_equal(value, equals + 1) : strv_has(&found->unset, name)))
			return error_set(err, "env changes %s, which cordon sets for it", name);
	}
	return 0;
}

/* Returns a few words for the launch line on why the gate did not admit an agent. */
static const char *brief_reason(enum refusal refusal)
{
	switch (refusal) {
	case REFUSAL_CELL_FAILED:
		return "it failed its check here";
	case REFUSAL_CELL_UNMEASURED:
		return "its check gave no answer";
	case REFUSAL_CUSTODY_BINARY_UNSAFE:
		return "its files could have been replaced";
	default:
		return "cordon could not set it up";
	}
}

/* Tells whether a wrapped agent is refused, as it would be alone, and not started unchecked. */
static bool stops_wrapped(const struct settings *settings, enum refusal refusal, int64_t spent_ms)
{
	const int64_t timeout = settings_number(settings, &opt_timeout, 0);

	/* An agent that hung for the whole of --timeout is not given that time again. */
	if (refusal == REFUSAL_CELL_UNMEASURED && timeout && spent_ms >= timeout)
		return true;
	return refusal == REFUSAL_BYPASS_REFUSED || refusal == REFUSAL_STATE_UNWRITABLE ||
	       (refusal && (gate_is_required(settings) || agent_flag(settings)));
}

static int admit_wrapped(struct request *request, const struct invocation *found, bool dry_run,
			 struct error *err)
{
	const char *obstacle = obstacle_to(request, found);
	struct request inner = wrapper_request(request, found);
	struct installed installed = { found->vendor };
	const int64_t started = clock_ms();

	if (obstacle)
		return admit_unchecked(request, found, obstacle, err);
	if (vendor_locate(found->vendor, found->program, found->workdir, &installed.installation,
			  err) < 0 ||
	    vendor_check_custody(found->vendor, &installed.installation, &request->agent_writable,
				 err) < 0 ||
	    gate_admit_agent(&inner, &installed, dry_run, err) < 0) {
		if (stops_wrapped(request->settings, err->refusal, clock_ms() - started))
			return -1;
		obstacle =
			mem_printf("%s; start it directly to see why", brief_reason(err->refusal));
	} else if (leave_variables(&inner, found, request->settings->count, err) < 0) {
		obstacle = mem_dup(err->text);
	} else {
		inner.argv = wrapper_rewrap(found, inner.argv);
		*request = inner;
		return 0;
	}
	*err = (struct error){ 0 };
	return admit_unchecked(request, found, obstacle, err);
}

/* Admits a command as the vendor that --vendor names, although cordon cannot confirm that. */
static int admit_renamed(struct request *request, const struct invocation *found,
			 const struct vendor *named, bool dry_run, struct error *err)
{
	const char *why = found->vendor == named ? obstacle_to(request, found)
						 : mem_printf("--vendor names %s", named->name);

	if (!named->command)
		return found->vendor ? admit_unchecked(request, found, why, err)
				     : admit_plain(request, err);
	/* A built-in agent's program replaces the first word, so any other word would be lost. */
	if (named->helper)
		return error_usage(err, "%s is built in; start the command with `%s`", named->name,
				   named->command);
	if (found->vendor &&
	    (agent_floor_check_unchecked(request->settings, found->vendor, why, err) < 0 ||
	     gate_choose_boundary(request, false, err) < 0 ||
	     check_bypass_as(request, found, named->name, err) < 0))
		return -1;
	if (found->vendor && gate_is_required(request->settings))
		return refuse_unchecked(found, why, err);
	request->notes = (struct strv){ 0 };
	if (found->vendor)
		strv_push(&request->notes, mem_printf("%s, not checked for this run (%s)",
						      found->vendor->name, why));
	return admit_direct(request, named,
			    found->layers.count ? *request->argv.at : found->program, dry_run, err);
}

/* Finds the agent that the command starts. `named` is the vendor of --vendor, or NULL. */
static int recognise(const struct request *request, const struct profile_index *index,
		     const struct vendor *named, struct invocation *found, struct error *err)
{
	const bool strict = request->settings->floor || gate_is_required(request->settings) ||
			    vendor_bypass_ban(request->settings) ||
			    gate_sections_are_strict(request->settings);
	const struct strv unclaimed = strict ? index_unclaimed(index) : (struct strv){ 0 };

	/* Such a profile could be any command's, so a policy cannot be applied without it. */
	strv_foreach(name, &unclaimed)
		if (!vendor_find(name, err))
			return -1;
	/* With --vendor, another profile matters only if a policy depends on it. */
	if (wrapper_unwrap(request, index, strict, found, err) < 0 && (!named || strict))
		return -1;
	*err = (struct error){ 0 };
	if (agent_floor_check_stand_in(request->settings, found->vendor, named, err) < 0)
		return -1;
	if (named && found->vendor && text_equal(named->command, found->vendor->command))
		found->vendor = named;
	return 0;
}

/* As recognise(), and then applies the `vendors:` sections of both vendors to the request. */
static int recognise_and_configure(struct request *request, const struct profile_index *index,
				   const struct vendor **named, struct invocation *found,
				   struct error *err)
{
	const char *name = settings_text(request->settings, &opt_vendor);

	*named = name ? vendor_find(name, err) : NULL;
	if ((name && !*named) || recognise(request, index, *named, found, err) < 0)
		return -1;
	const struct vendor *first = found->vendor;
	const int applied = gate_sections_apply(&request->settings, first, *named, err);

	if (applied <= 0)
		return applied;
	request->agent_writable = custody_agent_writable(request->settings);
	if (settings_on(request->settings, &opt_quiet))
		progress_listen(NULL);
	/* A section can set PATH, and so choose another copy of the agent. */
	if (recognise(request, index, *named, found, err) < 0)
		return -1;
	if (first && !(found->vendor && text_equal(first->name, found->vendor->name)))
		return error_set(err,
				 "with the PATH that vendors.%s sets, the command no longer starts "
				 "that agent; add its directory",
				 first->name);
	return 0;
}

int gate_configure(struct request *request, struct error *err)
{
	const struct vendor *named;
	struct invocation found;

	return recognise_and_configure(request, index_load(), &named, &found, err);
}

static int admit(struct request *request, const struct profile_index *index, bool dry_run,
		 struct error *err)
{
	const struct vendor *named;
	struct invocation found;

	if (recognise_and_configure(request, index, &named, &found, err) < 0 ||
	    floor_check_settings(request->settings, request->workdir, err) < 0 ||
	    agent_floor_check(request->settings, found.vendor, err) < 0 ||
	    agent_floor_check(request->settings, named, err) < 0 ||
	    secrets_allow_hosts(request, err) < 0)
		return -1;
	if (named &&
	    (found.vendor != named || (found.layers.count && obstacle_to(request, &found))))
		return admit_renamed(request, &found, named, dry_run, err);
	if (!found.vendor)
		return admit_plain(request, err);
	return found.layers.count
		       ? admit_wrapped(request, &found, dry_run, err)
		       : admit_direct(request, found.vendor, found.program, dry_run, err);
}

int gate_admit(struct request *request, bool dry_run, struct error *err)
{
	const struct profile_index *index = index_load();
	const struct strv unclaimed = index_unclaimed(index);

	request->commands = index_commands(index);
	if (admit(request, index, dry_run, err) < 0 || secrets_prepare(request, dry_run, err) < 0)
		return agent_floor_explain(request->settings, err);
	agent_floor_note_profile(request);
	strv_foreach(name, &unclaimed) {
		struct error fault = { 0 };

		if (!vendor_find(name, &fault))
			strv_push(&request->notes,
				  mem_printf("a broken profile is ignored (%s)", fault.text));
	}
	return 0;
}
