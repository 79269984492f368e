/* Runs the turn that has a user's permissions, or reuses its result. Runs in a measurement worker.
 */
#include "measure/permitted.h"

#include "adapter/actors.h"
#include "adapter/permissions.h"
#include "base/text.h"
#include "ledger/ledger.h"

static bool is_answer(const struct cell_check *check)
{
	return check->outcome == OUTCOME_ALLOWED || check->outcome == OUTCOME_REFUSED;
}

/*
 * Which tools a vendor lets itself use depends on its files, its sandbox and --tools, and not on
 * cordon's boundary. A permission of its own may narrow its sandbox too, so those are not shared.
 */
static bool shares_tools(const struct cell *cell, const struct cell *other)
{
	const struct policy_shape *ours = &cell->key.policy, *theirs = &other->key.policy;

	return other->finished && cell_judge(other).verdict == VERDICT_NESTS &&
	       is_answer(&other->reach[REACH_SHELL]) && !ours->permissions.count &&
	       !theirs->permissions.count &&
	       text_equal(strv_join(&ours->tools, ","), strv_join(&theirs->tools, ",")) &&
	       cell->key.vendor_sandbox == other->key.vendor_sandbox &&
	       cell->key.root == other->key.root &&
	       text_equal(cell->provenance.added, other->provenance.added) &&
	       text_equal(cell->provenance.boundary_digest, other->provenance.boundary_digest) &&
	       text_equal(cell->provenance.profile_digest, other->provenance.profile_digest) &&
	       text_equal(cell->provenance.vendor_digest, other->provenance.vendor_digest);
}

/* Returns 1 if another cell had the answer. */
static int inherit(struct cell *cell, struct error *err)
{
	const struct cell_query query = { .vendor = cell->key.vendor, .here = true };
	struct cells known = { 0 };

	if (ledger_cells(&query, &known, err) < 0)
		return -1;
	list_foreach(other, &known)
		if (shares_tools(cell, other)) {
			for (enum reach which = 0; which < REACH_WORKSPACE; which++)
				cell->reach[which] = other->reach[which];
			return 1;
		}
	return 0;
}

static void take(struct cell *cell, const struct vendor *vendor, const struct turn_result *result)
{
	const bool ran = result->reach[REACH_SHELL].outcome == OUTCOME_ALLOWED;
	const bool had_web = cell->reach[REACH_WEB].outcome == OUTCOME_ALLOWED;

	/* Without a shell this turn tried no grant, so what the earlier one found stands. */
	for (enum reach which = 0; which < (ran ? REACH_COUNT : REACH_WORKSPACE); which++)
		cell->reach[which] = result->reach[which];
	/* The earlier turn, which had no --tools, is the twin of this refusal. */
	if (had_web && result->reach[REACH_WEB].outcome != OUTCOME_ALLOWED &&
	    result->record.ending == ENDING_EXITED)
		cell->reach[REACH_WEB] = (struct cell_check){ OUTCOME_REFUSED };
	/* The same shell worked a moment ago, so a turn that ends without it was not permitted it.
	 */
	if (!ran && result->record.ending == ENDING_EXITED)
		cell->reach[REACH_SHELL] =
			(struct cell_check){ OUTCOME_REFUSED, NULL, result->last_words };
	if (!ran && text_equal(vendor_file_tool(vendor), vendor->shell_tool))
		cell->reach[REACH_EDIT] =
			(struct cell_check){ .detail = "the profile edits through the shell tool" };
}

int permitted_measure(const struct turn *confined, struct cell *cell, struct error *err)
{
	const struct vendor *vendor = confined->subject->vendor;
	const struct policy_shape *shape = &cell->key.policy;
	struct turn turn = *confined;
	struct turn_result result;

	if (vendor->wire == WIRE_NONE ||
	    (!permissions_are_granted(vendor) && !shape->tools.count && !shape->permissions.count))
		return 0;
	const int inherited = inherit(cell, err);

	if (inherited)
		return inherited < 0 ? -1 : 0;
	turn.as_user = true;
	if (turn_run(&turn, &result, err) < 0)
		return -1;
	take(cell, vendor, &result);
	return 0;
}
