/* What a remote machine's answer can and cannot do to the ledger. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/host.h"
#include "ledger/export.h"

static struct error err;

static int make_state(void **state)
{
	*state = mkdtemp(mem_dup("/tmp/cordon-export.XXXXXX"));
	return !*state || setenv("XDG_STATE_HOME", *state, 1) || dirs_find(&err);
}

static int remove_state(void **state)
{
	return file_remove_tree(*state, &err);
}

static const char *machine_line(const char *name)
{
	return mem_printf("{\"machine\":{\"name\":\"%s\"}}\n", name);
}

static const char *cell_line(struct cell cell)
{
	auto_json *line = json_pack("{so}", "cell", cell_to_json(&cell, true));

	return mem_printf("%s\n", json_line(line));
}

static int import_lines(const char *first, const char *second)
{
	const struct export_origin origin = { .remote = "far" };
	struct export_counts counts;
	struct buf bytes = { 0 };

	buf_printf(&bytes, "{\"type\":\"" EXPORT_NAME "\",\"format\":1}\n%s%s", first, second);
	buf_printf(&bytes, "{\"end\":{\"digest\":\"%s\"}}\n",
		   digest_bytes(bytes.data, bytes.length));
	return export_import(&bytes, &origin, &counts, &err);
}

static struct cell newest(const char *machine)
{
	struct cell cell;

	assert_int_equal(ledger_newest(&(struct cell_query){ machine }, &cell, &err), 1);
	return cell;
}

static const struct cell sample = { "c1",
				    { NULL, "linux", "tool", "landlock" },
				    .measured_at = "2030-01-01T00:00:00Z" };

static void a_remote_speaks_only_for_itself(void **state)
{
	struct cell cell = sample;

	(void)state;
	assert_int_equal(ledger_put_cell(&cell, &err), 0);
	cell.remedy = "theirs";
	cell.finished = true;
	assert_int_equal(import_lines(machine_line(host_machine_name()), cell_line(cell)), 0);
	assert_null(newest(NULL).remedy);
	assert_string_equal(newest("far").remedy, "theirs");
	assert_int_equal(newest("far").source, SOURCE_REMOTE);
	assert_int_equal(import_lines(machine_line("far"), machine_line("other")), -1);
	assert_non_null(strstr(err.text, "only for itself"));
}

static void a_remote_finishes_a_cell_and_cannot_unfinish_it(void **state)
{
	struct cell finished = sample;

	(void)state;
	finished.finished = true;
	assert_int_equal(import_lines(machine_line("far"), cell_line(sample)), 0);
	assert_false(newest("far").finished);
	assert_int_equal(import_lines(machine_line("far"), cell_line(finished)), 0);
	assert_int_equal(import_lines(machine_line("far"), cell_line(sample)), 0);
	assert_true(newest("far").finished);
}

static void a_second_hand_cell_stays_second_hand(void **state)
{
	struct cell cell = sample;

	(void)state;
	for (cell.source = SOURCE_IMPORTED; cell.source <= SOURCE_HAND; cell.source++) {
		assert_int_equal(import_lines(machine_line("far"), cell_line(cell)), 0);
		assert_int_equal(newest("far").source, cell.source);
		assert_int_equal(ledger_remove_machine("far", &err), 1);
	}
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_state, remove_state)
	const struct CMUnitTest tests[] = {
		TEST(a_remote_speaks_only_for_itself),
		TEST(a_remote_finishes_a_cell_and_cannot_unfinish_it),
		TEST(a_second_hand_cell_stays_second_hand),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
