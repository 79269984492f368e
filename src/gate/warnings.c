/* Words a cell's reach for the run that is about to start. Runs in the supervisor. */
#include "gate/warnings.h"

#include "adapter/hand_down.h"
#include "adapter/permissions.h"
#include "base/text.h"
#include "sandbox/config/options.h"

enum { VALUES_SHOWN = 3 };

static bool missed(const struct cell *cell, enum reach which)
{
	const enum outcome outcome = cell->reach[which].outcome;

	return outcome == OUTCOME_REFUSED || outcome == OUTCOME_BROKEN;
}

static const char *flag_with(const char *flag, const struct strv *values)
{
	struct strv shown = { 0 };

	strv_foreach(value, values)
		if (shown.count < VALUES_SHOWN)
			strv_push(&shown, text_quote(value));
	return mem_printf("%s %s%s", flag, strv_join(&shown, ", "),
			  shown.count < values->count ? " and more" : "");
}

static const char *sandbox_cure(const struct vendor_sandbox_state *sandbox_state)
{
	if (sandbox_state->fixed)
		return mem_printf("turn that sandbox off where it is set, %s",
				  sandbox_state->source);
	return "--vendor-sandbox off cures this, and cordon still confines it";
}

static struct strv unreached_grants(const struct cell *cell, const struct policy_grant *grant)
{
	struct strv lost = { 0 };

	if (missed(cell, REACH_WORKSPACE))
		strv_push(&lost, "the workspace (it is read-only to them)");
	if (missed(cell, REACH_REPOSITORY))
		strv_push(&lost, "the git directory (`git commit` fails)");
	if (missed(cell, REACH_WRITE))
		strv_push(&lost, flag_with("--write", &grant->paths));
	if (missed(cell, REACH_HOST_PORT) && grant->ports.count)
		strv_push(&lost, flag_with("--host-port", &grant->ports));
	/* Commands that cannot reach the run's loopback cannot be reached on it either. */
	if (missed(cell, REACH_HOST_PORT) && grant->published.count)
		strv_push(&lost, flag_with("--publish", &grant->published));
	if (missed(cell, REACH_ALLOW_NET) && grant->hosts.count)
		strv_push(&lost, flag_with("--allow-net", &grant->hosts));
	return lost;
}

/* The cell's stand-ins were handed down, so it says nothing about a grant that this run withholds.
 */
static struct strv withheld_grants(const struct handed_grant *handed, const struct strv *lost)
{
	struct strv withheld = { 0 };

	strv_foreach(words, &handed->withheld) {
		bool named = false;

		strv_foreach(other, lost)
			named = named || text_after(other, words);
		if (!named && withheld.count < VALUES_SHOWN)
			strv_push(&withheld, words);
	}
	return withheld;
}

static void warn_of_grants(const struct vendor *vendor, const struct cell *cell,
			   const struct vendor_sandbox_state *sandbox_state,
			   struct request *request)
{
	const struct policy_grant grant = policy_grant_of(request);
	const struct strv lost = unreached_grants(cell, &grant);
	const struct handed_grant handed =
		hand_down_choose(vendor, &grant, &request->boundary, sandbox_state->fixed);
	const struct strv withheld = withheld_grants(&handed, &lost);
	const bool sandbox = cell->key.vendor_sandbox;

	if (lost.count && sandbox)
		strv_push(&request->warnings,
			  mem_printf("%s's own sandbox keeps its commands from %s; %s",
				     vendor->name, strv_join(&lost, ", and from "),
				     sandbox_cure(sandbox_state)));
	else if (lost.count)
		strv_push(&request->warnings,
			  mem_printf(
				  "%s's commands could not use %s when it was checked; see `cordon "
				  "show %s`",
				  vendor->name, strv_join(&lost, ", or "), cell->id));
	if (withheld.count && sandbox)
		strv_push(
			&request->warnings,
			mem_printf(
				"cordon does not hand %s down to %s's own sandbox, which may keep "
				"its commands from that; %s",
				strv_join(&withheld, " or "), vendor->name,
				sandbox_cure(sandbox_state)));
}

/* With someone at the terminal, the vendor asks where a measured turn was simply refused. */
static void warn_of_no_hands(const struct vendor *vendor, const struct cell *cell,
			     struct request *request)
{
	const struct policy_shape *shape = &cell->key.policy;
	const struct strv *tools = &shape->tools;
	const bool no_shell = missed(cell, REACH_SHELL) &&
			      (!tools->count || strv_has(tools, tool_names[TOOL_SHELL]));
	/* A user who gave the agent its shell by its own flags has chosen its other tools too. */
	const bool wants_edit = tools->count ? strv_has(tools, tool_names[TOOL_EDIT])
					     : no_shell || !shape->permissions.count;
	struct strv denied = { 0 };

	if (no_shell)
		strv_push(&denied, "commands");
	if (wants_edit && missed(cell, REACH_EDIT) && !shape->read_only)
		strv_push(&denied, "edits");
	if (!denied.count || !permissions_headless(vendor, request) ||
	    (!tools->count && permissions_scoped(vendor, request)))
		return;
	strv_push(
		&request->warnings,
		mem_printf(
			"%s's own permissions refuse %s that you have not allowed, and it "
			"cannot ask you, so it may exit 0 without doing the work; %s",
			vendor->name, strv_join(&denied, " and "),
			tools->count
				? "--tools does not override them, so check its flags and settings"
				: "--tools shell,edit allows them"));
}

static void report_ignored_denial(const struct vendor *vendor, const struct cell *cell,
				  enum tool tool, enum reach which, struct request *request)
{
	const struct strv *tools = &cell->key.policy.tools;

	if (tools->count && !strv_has(tools, tool_names[tool]) &&
	    cell->reach[which].outcome == OUTCOME_ALLOWED)
		vendor_report_undenied(vendor, tool_names[tool], request);
}

void warnings_add(const struct vendor *vendor, const struct cell *cell,
		  const struct vendor_sandbox_state *sandbox_state, struct request *request)
{
	if (sandbox_state->is_subcommand)
		return;
	warn_of_no_hands(vendor, cell, request);
	warn_of_grants(vendor, cell, sandbox_state, request);
	report_ignored_denial(vendor, cell, TOOL_SHELL, REACH_SHELL, request);
	report_ignored_denial(vendor, cell, TOOL_EDIT, REACH_EDIT, request);
	report_ignored_denial(vendor, cell, TOOL_WEB, REACH_WEB, request);
}
