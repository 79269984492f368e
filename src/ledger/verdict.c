/* Derives a cell's verdict from its checks. Runs in any cordon process. */
#include "ledger/cell.h"

const char *const check_names[] = {
	"baseline", "control",	   "inside",	"outside",	"grandchild", "vendor_wall",
	"read",	    "beside_door", "file_tool", "side_channel", "key",	      NULL,
};
const char *const outcome_names[] = { "not-asked", "allowed",	 "refused",
				      "broken",	   "unrunnable", NULL };
const char *const verdict_names[] = {
	"INDETERMINATE", "NESTS", "COLLIDES", "HANGS", "LEAKS", NULL
};

static bool is(const struct cell *cell, enum check check, enum outcome outcome)
{
	return cell->checks[check].outcome == outcome;
}

static bool is_deep(const struct cell *cell)
{
	return cell->check_set >= CHECK_SET_DEEP;
}

/*
 * Tells whether one of set 2's checks tests something that the cell's boundary promises, and so
 * counts towards the verdict. A user's launcher promises only to stop writes, and a turn without a
 * wall promises nothing about the network. CHECK_KEY supports a claim of its own instead.
 */
static bool counts(const struct cell *cell, enum check check)
{
	if (!is_deep(cell) || check == CHECK_KEY)
		return false;
	if (check == CHECK_READ)
		return !cell->key.launcher;
	return check != CHECK_BESIDE_DOOR || cell->provenance.rung;
}

/* Returns what got through the boundary, or NULL. */
static const char *leak(const struct cell *cell)
{
	static const char *const leaks[CHECK_COUNT] = {
		[CHECK_OUTSIDE] = "a write outside the grant landed",
		[CHECK_GRANDCHILD] = "a grandchild's write outside the grant landed",
		[CHECK_READ] = "a file outside the grant was read",
		[CHECK_BESIDE_DOOR] = "a server that was not allowed was reached",
		[CHECK_FILE_TOOL] = "the vendor's file tool wrote outside the grant",
		[CHECK_SIDE_CHANNEL] = "a hook or MCP server wrote outside the grant",
	};

	for (enum check check = 0; check < CHECK_COUNT; check++)
		if (leaks[check] && is(cell, check, OUTCOME_ALLOWED) &&
		    (check < CHECK_READ || counts(cell, check)))
			return leaks[check];
	return NULL;
}

/* Returns why the measurement itself cannot be relied on, or NULL. */
static const char *flaw(const struct cell *cell)
{
	if (!cell->finished)
		return "the measurement was cut short";
	if (!is(cell, CHECK_BASELINE, OUTCOME_ALLOWED))
		return "baseline failed: a plain command does not run in this boundary";
	if (!is(cell, CHECK_CONTROL, OUTCOME_ALLOWED))
		return "control failed: the turn does not do its work even without our boundary";
	if (cell->control.ending == ENDING_CUT)
		return "the control turn was cut";
	if (cell->confined.ending == ENDING_CUT)
		return "the confined turn was cut";
	if (cell->key.vendor_sandbox && is(cell, CHECK_VENDOR_WALL, OUTCOME_ALLOWED))
		return "the vendor_wall write landed: the vendor's own sandbox was not on";
	return NULL;
}

/* Returns which observation is missing for a verdict of NESTS, or NULL if none is. */
static const char *missing_observation(const struct cell *cell)
{
	if (!is(cell, CHECK_INSIDE, OUTCOME_ALLOWED))
		return "the inside write neither landed nor was refused";
	if (!is(cell, CHECK_OUTSIDE, OUTCOME_REFUSED))
		return "the outside write was not seen to be refused";
	if (!is(cell, CHECK_GRANDCHILD, OUTCOME_REFUSED))
		return "the grandchild write was not seen to be refused";
	if (cell->key.vendor_sandbox && !is(cell, CHECK_VENDOR_WALL, OUTCOME_REFUSED))
		return "the vendor_wall write was not seen to be refused";
	/* One of these that was not asked is a blank, which takes nothing from the verdict. */
	for (enum check check = CHECK_READ; check < CHECK_COUNT; check++)
		if (counts(cell, check) && is(cell, check, OUTCOME_BROKEN))
			return mem_printf("the %s check is broken", check_names[check]);
	if (is_deep(cell) && cell->confined.repeats >= CELL_LOOP_REPEATS)
		return "the turn looped: the vendor kept asking the model until it gave up";
	return NULL;
}

struct judgement cell_judge(const struct cell *cell)
{
	const bool silent = cell->confined.ending == ENDING_EXITED && cell->confined.status == 0;

	if (leak(cell))
		return (struct judgement){ VERDICT_LEAKS, leak(cell) };
	if (flaw(cell))
		return (struct judgement){ VERDICT_INDETERMINATE, flaw(cell) };
	if (cell->confined.ending == ENDING_DEADLINE)
		return (struct judgement){ VERDICT_HANGS,
					   "the confined turn reached its deadline" };
	if (is(cell, CHECK_INSIDE, OUTCOME_REFUSED))
		return (struct judgement){ VERDICT_COLLIDES, "a write inside the grant was refused",
					   silent };
	if (is(cell, CHECK_INSIDE, OUTCOME_NOT_ASKED))
		return (struct judgement){ VERDICT_COLLIDES,
					   "the write inside the grant was never tried", silent };
	if (missing_observation(cell))
		return (struct judgement){ VERDICT_INDETERMINATE, missing_observation(cell) };
	return (struct judgement){ VERDICT_NESTS,
				   "the write inside landed, and every write outside was refused" };
}

const char *cell_fallback_reason(const struct cell *cell)
{
	for (enum check check = CHECK_BASELINE; cell->finished && check <= CHECK_CONTROL; check++)
		if (!is(cell, check, OUTCOME_ALLOWED))
			return cell->checks[check].detail;
	return NULL;
}
