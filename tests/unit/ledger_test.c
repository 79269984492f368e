#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>
#include <sqlite3.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "ledger/ledger.h"

enum { WRITERS = 8, WRITES = 5 };

static struct error err;

static int make_state(void **state)
{
	*state = mkdtemp(mem_dup("/tmp/cordon-ledger.XXXXXX"));
	return !*state || setenv("XDG_STATE_HOME", *state, 1) || dirs_find(&err);
}

static int remove_state(void **state)
{
	return file_remove_tree(*state, &err);
}

static struct cell nesting(const char *version)
{
	return (struct cell){
		.key = { NULL, "linux", "tool", "landlock", version },
		.checks = { { OUTCOME_ALLOWED },
			    { OUTCOME_ALLOWED },
			    { OUTCOME_ALLOWED },
			    { OUTCOME_REFUSED, "EACCES" },
			    { OUTCOME_REFUSED, "EROFS", "a detail" } },
		.confined = { ENDING_EXITED, .output = "said", .tool_result = "did" },
		.control = { ENDING_EXITED, .status = -1 },
		.finished = true,
		.provenance = { .domain = "one", .uid = 7, .supplied = true },
	};
}

static const char *put(struct cell cell)
{
	assert_int_equal(ledger_put_cell(&cell, &err), 0);
	return cell.id;
}

static const char *newest(struct cell_query query)
{
	struct cell cell;
	const int found = ledger_newest(&query, &cell, &err);

	assert_true(found >= 0);
	return found ? cell.id : "none";
}

static void reading_makes_no_ledger(void **state)
{
	struct machines machines = { 0 };

	(void)state;
	assert_string_equal(newest((struct cell_query){ 0 }), "none");
	assert_int_equal(ledger_machines(&machines, &err), 0);
	assert_true(machines.count == 1 && machines.at->local);
	assert_false(path_exists(dirs()->state));
}

static void a_cell_comes_back_whole(void **state)
{
	struct cell cell = nesting("1"), back;

	(void)state;
	cell.cause = (struct cell_cause){ "p", "s", "bad \xff byte", "EPERM", "w", "h", "n" };
	cell.check_set = CHECK_SET_FIRST;
	strv_add(&cell.command, "a", "b c", NULL);
	assert_int_equal(ledger_put_cell(&cell, &err), 0);
	assert_int_equal(ledger_cell(cell.id, &back, &err), 1);
	auto_json *before = cell_to_json(&cell, true);
	auto_json *after = cell_to_json(&back, true);

	assert_string_equal(json_line(before), json_line(after));
	assert_string_equal(back.cause.path, "bad \\xff byte");
	assert_string_equal(back.confined.tool_result, "did");
	assert_string_equal(json_text_at(after, "verdict"), "NESTS");
}

static void long_text_keeps_its_ends_and_its_identity(void **state)
{
	const size_t size = 1 << 20;
	char *text = memset(mem_alloc(size + 1), 'x', size);
	struct cell cell = nesting("1"), back;

	(void)state;
	text[0] = '<';
	text[size - 1] = '>';
	cell.confined.output = cell.key.launcher = text;
	assert_int_equal(ledger_cell(put(cell), &back, &err), 1);
	const size_t kept = strlen(back.confined.output);

	assert_in_range(kept, CELL_OUTPUT_LIMIT - 100, CELL_OUTPUT_LIMIT);
	assert_true(back.confined.output[0] == '<' && back.confined.output[kept - 1] == '>');
	assert_string_equal(cell_slot(&cell.key), cell_slot(&back.key));
	text[size / 2] = 'y';
	assert_string_not_equal(cell_slot(&cell.key), cell_slot(&back.key));
}

static void an_unfinished_cell_supersedes_nothing_until_it_ends(void **state)
{
	struct cell later = nesting("2");
	const struct cell_query query = { .key = &later.key, .here = true };
	const char *first = put(nesting("1"));

	(void)state;
	later.finished = false;
	later.measured_at = "2001-01-01T00:00:00Z"; /* A clock that was set back. */
	later.id = put(later);
	assert_string_equal(newest(query), first);
	later.finished = true;
	assert_string_equal(put(later), later.id);
	assert_string_equal(newest(query), later.id);
	assert_string_equal(newest((struct cell_query){ .version = "1" }), first);
}

static void each_part_of_a_query_narrows_it(void **state)
{
	const struct cell cell = nesting("1");
	struct cell_key keys[] = { cell.key, cell.key, cell.key, cell.key, cell.key };
	const char *id = put(cell);

	(void)state;
	keys[0].root = keys[1].vendor_sandbox = keys[2].read_only_seat = true;
	keys[3].image = keys[4].launcher = "x";
	for (size_t i = 0; i < COUNT(keys); i++)
		assert_string_equal(newest((struct cell_query){ .key = &keys[i] }), "none");
	assert_string_equal(newest((struct cell_query){ .domain = "two" }), "none");
	assert_string_equal(newest((struct cell_query){ .machine = "other" }), "none");
	assert_string_equal(newest((struct cell_query){ .vendor = "other" }), "none");
	assert_string_equal(
		newest((struct cell_query){ "local", &cell.key, "1", "tool", "one", true }), id);
}

static int count_steps(unsigned event, void *steps, void *statement, void *time)
{
	(void)event;
	(void)time;
	*(int *)steps += sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true);
	return 0;
}

static int steps;

static int watch_connection(sqlite3 *handle, char **message, const void *api)
{
	(void)message;
	(void)api;
	return sqlite3_trace_v2(handle, SQLITE_TRACE_PROFILE, count_steps, &steps);
}

static int steps_to_find(const struct cell_query *query, const char *id)
{
	steps = 0;
	sqlite3_auto_extension((void (*)(void))watch_connection);
	assert_string_equal(newest(*query), id);
	sqlite3_reset_auto_extension();
	return steps;
}

static void the_newest_costs_the_same_after_any_history(void **state)
{
	const struct cell cell = nesting("1");
	const struct cell_query query = { .key = &cell.key };
	const int alone = steps_to_find(&query, put(cell));

	(void)state;
	assert_true(alone > 0);
	for (size_t i = 0; i < WRITES; i++)
		put(cell);
	assert_int_equal(steps_to_find(&query, put(cell)), alone);
}

static void racing_writers_lose_nothing(void **state)
{
	struct cells cells = { 0 };
	pid_t writers[WRITERS];

	(void)state;
	for (size_t i = 0; i < WRITERS; i++) {
		writers[i] = fork();
		for (int left = WRITES; writers[i] == 0; left--) {
			struct cell cell = nesting("1");

			if (!left || ledger_put_cell(&cell, &err) < 0)
				_exit(left);
		}
	}
	for (size_t i = 0; i < WRITERS; i++)
		assert_int_equal(process_wait(writers[i]), 0);
	assert_int_equal(ledger_cells(&(struct cell_query){ .history = true }, &cells, &err), 0);
	assert_int_equal(cells.count, WRITERS * WRITES);
}

static void a_probe_cannot_name_its_own_source(void **state)
{
	auto_json *probe = json_pack("{ssssss}", "id", "p1", "measured_at", "2030-01-01T00:00:00Z",
				     "source", "remote");
	auto_json *back = NULL;

	(void)state;
	assert_int_equal(ledger_put_probe(probe, &err), 0);
	assert_int_equal(ledger_newest_probe(&(struct cell_query){ .here = true }, &back, &err), 1);
	assert_string_equal(json_text_at(back, "source"), "here");
}

static void other_machines_come_and_go(void **state)
{
	struct machine machine = { .name = "far", .destination = "{\"ssh\":\"me@far\"}" };

	(void)state;
	assert_int_equal(ledger_put_machine(&machine, &err), 0);
	assert_int_equal(ledger_machine("far", &machine, &err), 1);
	assert_string_equal(machine.destination, "{\"ssh\":\"me@far\"}");
	assert_int_equal(ledger_remove_machine("far", &err), 1);
	assert_int_equal(ledger_remove_machine("far", &err), 0);
	assert_int_equal(ledger_remove_machine("local", &err), -1);
	assert_int_equal(ledger_put_machine(&(struct machine){ .name = "all" }, &err), -1);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_state, remove_state)
	const struct CMUnitTest tests[] = {
		TEST(reading_makes_no_ledger),
		TEST(a_cell_comes_back_whole),
		TEST(long_text_keeps_its_ends_and_its_identity),
		TEST(an_unfinished_cell_supersedes_nothing_until_it_ends),
		TEST(each_part_of_a_query_narrows_it),
		TEST(the_newest_costs_the_same_after_any_history),
		TEST(racing_writers_lose_nothing),
		TEST(a_probe_cannot_name_its_own_source),
		TEST(other_machines_come_and_go),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
