/* Paths and files, above all in a directory where an agent has been. */
#include "unit.h"

#include <errno.h>

#include "base/fd.h"

static struct error err;

static void link_to(const char *target, const char *name)
{
	assert_int_equal(symlink(target, name), 0);
}

static void within_goes_by_whole_components(void **state)
{
	(void)state;
	assert_true(path_within("/a/b", "/a"));
	assert_true(path_within("/a", "/a"));
	assert_true(path_within("/a", "/"));
	assert_false(path_within("/ab", "/a"));
	assert_false(path_within("/a", "/a/b"));
}

static void resolving_agrees_with_realpath(void **state)
{
	static const char *const names[] = {
		"a/b/file",	  "up/../b//./file", "absolute/b", "up/..",
		"loop",		  "dangling",	     "a/b/file/x", "a/../..",
		"a/missing/x",	  "up/missing",	     "a/./b",	   "a/b/",
		"a/missing/../b", "a/b/..."
	};

	unit_put("a/b/file", "");
	link_to("a/b", "up");
	link_to(path_join(*state, "a"), "absolute");
	link_to("loop", "loop");
	link_to("nowhere", "dangling");
	for (size_t i = 0; i < COUNT(names); i++) {
		const char *path = path_join(*state, names[i]);
		char *expected = realpath(path, NULL);
		const int errnum = errno;
		const char *real = path_resolve(path, NULL);

		assert_string_equal(real ?: errno_name(errno), expected ?: errno_name(errnum));
		free(expected);
	}
}

static void a_missing_path_is_resolved_as_far_as_it_exists(void **state)
{
	const char *real = path_join(*state, "a/new/file");

	unit_put("a/file", "");
	link_to("a", "link");
	link_to("a/new", "dangling");
	assert_string_equal(path_resolve_missing(real, NULL), real);
	assert_string_equal(path_resolve_missing(path_join(*state, "link/new/file"), NULL), real);
	assert_string_equal(path_resolve_missing(path_join(*state, "dangling/file"), NULL), real);
	assert_string_equal(path_resolve_missing(path_join(*state, "a/new/./file"), NULL), real);
}

static void resolving_names_each_link_on_the_way(void **state)
{
	struct path_links links = { 0 };

	link_to("second", "first");
	link_to("missing", "second");
	assert_string_equal(path_resolve_missing(path_join(*state, "first/tail"), &links),
			    path_join(*state, "missing/tail"));
	assert_int_equal(links.count, 2);
	assert_string_equal(links.at[0].path, path_join(*state, "first"));
	assert_string_equal(links.at[1].target, "missing");
}

static void searching_tells_missing_from_not_executable(void **state)
{
	unit_put("one/tool", "");
	unit_put("two/tool", "");
	assert_null(path_search("other", "one:two", *state));
	assert_int_equal(errno, ENOENT);
	assert_null(path_search("tool", "one:two", *state));
	assert_int_equal(errno, EACCES);
	assert_int_equal(chmod("two/tool", 0700), 0);
	assert_string_equal(path_search("tool", "one:two", *state), path_join(*state, "two/tool"));
}

static void reading_stops_at_its_limit_and_at_a_fifo(void **state)
{
	struct buf text = { 0 };

	(void)state;
	unit_put("file", mem_printf("%020000d", 0));
	assert_int_equal(file_read("file", 20000, &text, &err), 0);
	assert_int_equal(text.length, 20000);
	assert_int_equal(file_read("file", 19999, &text, &err), -1);
	assert_contains(err.text, "limit of 19999 bytes");
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_int_equal(file_read("fifo", 1, &text, &err), -1);
	assert_contains(err.text, "not a regular file");
}

static void plant_links(void)
{
	unit_put("outside/file", "canary");
	unit_put("seat/own", "own");
	link_to("../outside", "seat/directory");
	link_to("../outside/file", "seat/file");
}

static void reading_beneath_follows_no_link(void **state)
{
	static const char *const names[] = { "file", "directory/file", "../outside/file" };
	struct buf text = { 0 };

	(void)state;
	plant_links();
	for (size_t i = 0; i < COUNT(names); i++) {
		assert_string_equal(file_text(path_join("seat", names[i])), "canary");
		assert_int_equal(file_read_beneath("seat", names[i], 100, &text, &err), -1);
	}
	assert_int_equal(file_read_beneath("seat", "own", 100, &text, &err), 0);
	assert_string_equal(buf_text(&text), "own");
}

static void writing_beneath_replaces_a_link(void **state)
{
	(void)state;
	plant_links();
	assert_int_equal(file_replace_beneath("seat", "file", "new", 3, &err), 0);
	assert_int_equal(file_replace_beneath("seat", "directory/file", "new", 3, &err), 0);
	assert_int_equal(file_replace_beneath("seat", "../outside/file", "new", 3, &err), -1);
	assert_string_equal(file_text("seat/file"), "new");
	assert_string_equal(file_text("seat/directory/file"), "new");
	assert_string_equal(file_text("outside/file"), "canary");
}

static void removing_passes_modes_and_spares_what_links_name(void **state)
{
	(void)state;
	plant_links();
	unit_put("seat/shut/file", "");
	assert_int_equal(chmod("seat/shut", 0), 0);
	assert_int_equal(file_remove_tree("seat", &err), 0);
	assert_false(path_exists("seat"));
	assert_string_equal(file_text("outside/file"), "canary");
	assert_int_equal(file_remove_tree("seat", &err), 0);
}

static void a_failed_replacement_leaves_no_temporary_file(void **state)
{
	(void)state;
	unit_put("target/file", "");
	assert_int_equal(file_replace("target", "new", 3, 0600, &err), -1);
	assert_int_equal(file_list(".").count, 1);
}

static void a_lock_has_one_holder(void **state)
{
	auto_close int held = file_lock("lock", 0, &err);

	(void)state;
	assert_true(held >= 0);
	assert_int_equal(file_lock("lock", 30, &err), -1);
	fd_close(&held);
	held = file_lock("lock", 0, &err);
	assert_true(held >= 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(within_goes_by_whole_components),
		unit_scratch_test(resolving_agrees_with_realpath),
		unit_scratch_test(a_missing_path_is_resolved_as_far_as_it_exists),
		unit_scratch_test(resolving_names_each_link_on_the_way),
		unit_scratch_test(searching_tells_missing_from_not_executable),
		unit_scratch_test(reading_stops_at_its_limit_and_at_a_fifo),
		unit_scratch_test(reading_beneath_follows_no_link),
		unit_scratch_test(writing_beneath_replaces_a_link),
		unit_scratch_test(removing_passes_modes_and_spares_what_links_name),
		unit_scratch_test(a_failed_replacement_leaves_no_temporary_file),
		unit_scratch_test(a_lock_has_one_holder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
