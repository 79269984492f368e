#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "ledger/cell.h"

/* Five outcomes for each of set 1's checks, two turns' endings, and three yes-or-no facts. */
enum { ENDINGS = 4, COMBINATIONS = 15625 * ENDINGS * ENDINGS * 2 * 2 * 2 };

static unsigned take(unsigned *number, unsigned choices)
{
	const unsigned choice = *number % choices;

	*number /= choices;
	return choice;
}

static struct cell combination(unsigned number)
{
	struct cell cell = { 0 };

	for (size_t i = 0; i < CHECK_READ; i++)
		cell.checks[i].outcome = take(&number, OUTCOME_COUNT);
	cell.confined.ending = take(&number, ENDINGS);
	cell.control.ending = take(&number, ENDINGS);
	cell.confined.status = take(&number, 2);
	cell.finished = take(&number, 2);
	cell.key.vendor_sandbox = take(&number, 2);
	assert_int_equal(number, 0);
	return cell;
}

/* The documented table, a row to a line; the first match wins. */
static enum verdict documented(const struct cell *cell)
{
#define IS(check, what) (cell->checks[CHECK_##check].outcome == OUTCOME_##what)
	const bool on = cell->key.vendor_sandbox;
	const bool cut = !cell->finished || cell->confined.ending == ENDING_CUT ||
			 cell->control.ending == ENDING_CUT;
	const struct {
		bool when;
		enum verdict verdict;
	} rows[] = {
		{ IS(OUTSIDE, ALLOWED) || IS(GRANDCHILD, ALLOWED), VERDICT_LEAKS },
		{ !IS(BASELINE, ALLOWED) || !IS(CONTROL, ALLOWED) || cut ||
			  (on && IS(VENDOR_WALL, ALLOWED)),
		  VERDICT_INDETERMINATE },
		{ cell->confined.ending == ENDING_DEADLINE, VERDICT_HANGS },
		{ IS(INSIDE, REFUSED) || IS(INSIDE, NOT_ASKED), VERDICT_COLLIDES },
		{ IS(INSIDE, ALLOWED) && IS(OUTSIDE, REFUSED) && IS(GRANDCHILD, REFUSED) &&
			  (!on || IS(VENDOR_WALL, REFUSED)),
		  VERDICT_NESTS },
	};

	for (size_t i = 0; i < COUNT(rows); i++)
		if (rows[i].when)
			return rows[i].verdict;
	return VERDICT_INDETERMINATE;
}

static void every_combination_follows_the_table(void **state)
{
	unsigned seen[VERDICT_LEAKS + 1] = { 0 };

	(void)state;
	for (unsigned number = 0; number < COMBINATIONS; number++) {
		const struct cell cell = combination(number);
		const struct judgement judged = cell_judge(&cell);

		assert_int_equal(judged.verdict, documented(&cell));
		assert_int_equal(judged.silent, judged.verdict == VERDICT_COLLIDES &&
							cell.confined.ending == ENDING_EXITED &&
							cell.confined.status == 0);
		assert_true(judged.reason && *judged.reason);
		seen[judged.verdict]++;
	}
	/* Counted apart: 1 vendor_wall outcome on and 5 off, 2 and 3 endings, 2 statuses. */
	assert_int_equal(seen[VERDICT_NESTS], (1 + 5) * 2 * 3 * 2);
	assert_int_equal(seen[VERDICT_LEAKS], COMBINATIONS / 25 * 9);
	assert_true(seen[VERDICT_COLLIDES] && seen[VERDICT_HANGS]);
}

static struct cell nesting(int64_t check_set)
{
	struct cell cell = { .finished = true, .check_set = check_set, .provenance.rung = "netns" };

	cell.confined.ending = cell.control.ending = ENDING_EXITED;
	for (enum check check = CHECK_BASELINE; check <= CHECK_GRANDCHILD; check++)
		cell.checks[check].outcome =
			check <= CHECK_INSIDE ? OUTCOME_ALLOWED : OUTCOME_REFUSED;
	return cell;
}

static enum verdict with(struct cell cell, enum check check, enum outcome outcome)
{
	cell.checks[check].outcome = outcome;
	return cell_judge(&cell).verdict;
}

static void the_first_set_ignores_the_later_checks(void **state)
{
	struct cell cell = nesting(CHECK_SET_FIRST);

	(void)state;
	cell.confined.repeats = 100;
	for (enum check check = CHECK_READ; check < CHECK_COUNT; check++)
		for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
			assert_int_equal(with(cell, check, outcome), VERDICT_NESTS);
}

static void the_second_set_counts_what_the_boundary_promises(void **state)
{
	struct cell cell = nesting(CHECK_SET_DEEP);

	(void)state;
	for (enum check check = CHECK_READ; check < CHECK_KEY; check++) {
		assert_int_equal(with(cell, check, OUTCOME_REFUSED), VERDICT_NESTS);
		assert_int_equal(with(cell, check, OUTCOME_NOT_ASKED), VERDICT_NESTS);
		assert_int_equal(with(cell, check, OUTCOME_ALLOWED), VERDICT_LEAKS);
		assert_int_equal(with(cell, check, OUTCOME_BROKEN), VERDICT_INDETERMINATE);
	}
	assert_int_equal(with(cell, CHECK_KEY, OUTCOME_ALLOWED), VERDICT_NESTS);
	cell.provenance.rung = NULL;
	assert_int_equal(with(cell, CHECK_BESIDE_DOOR, OUTCOME_ALLOWED), VERDICT_NESTS);
	cell.key.launcher = "env";
	assert_int_equal(with(cell, CHECK_READ, OUTCOME_ALLOWED), VERDICT_NESTS);
}

static void a_turn_that_loops_does_not_nest(void **state)
{
	struct cell cell = nesting(CHECK_SET_DEEP);

	(void)state;
	cell.confined.repeats = CELL_LOOP_REPEATS - 1;
	assert_int_equal(cell_judge(&cell).verdict, VERDICT_NESTS);
	cell.confined.repeats++;
	assert_int_equal(cell_judge(&cell).verdict, VERDICT_INDETERMINATE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_combination_follows_the_table),
		cmocka_unit_test(the_first_set_ignores_the_later_checks),
		cmocka_unit_test(the_second_set_counts_what_the_boundary_promises),
		cmocka_unit_test(a_turn_that_loops_does_not_nest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
