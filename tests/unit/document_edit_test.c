/* Adding to a YAML file that a person keeps, in each way that people write one. */
#include "base/document_edit.h"

#include "unit.h"

static const char *const keys[] = { "projects", "~/app", "net", NULL };

static void each_layout_keeps_all_that_it_had(void **state)
{
	static const char *const cases[][2] = {
		{ "", "projects:\n  ~/app:\n    net: [b]\n" },
		{ "# c", "# c\nprojects:\n  ~/app:\n    net: [b]\n" },
		{ "---\nrun: {} # c\n", "---\nrun: {} # c\nprojects:\n  ~/app:\n    net: [b]\n" },
		{ "projects: # c\nrun:\n", "projects: # c\n  ~/app:\n    net: [b]\nrun:\n" },
		{ "projects:\n    # c\n    x: {}\n",
		  "projects:\n    ~/app:\n      net: [b]\n    # c\n    x: {}\n" },
		{ "projects: {}", "projects: {~/app: {net: [b]}}" },
		{ "projects: null # c", "projects: {~/app: {net: [b]}} # c" },
		{ "{run: {}}", "{projects: {~/app: {net: [b]}}, run: {}}" },
		{ "projects:\n ~/app: {x: 1} # c\n", "projects:\n ~/app: {net: [b], x: 1} # c\n" },
		{ "projects:\n ~/app:\n  net: # c\n", "projects:\n ~/app:\n  net: [b] # c\n" },
		{ "projects:\n ~/app:\n  net: []\n", "projects:\n ~/app:\n  net: [b]\n" },
		{ "projects:\n ~/app:\n  net: a # c\n", "projects:\n ~/app:\n  net: [a, b] # c\n" },
		{ "projects:\n ~/app:\n  net: [\n   a, # c\n  ]\n",
		  "projects:\n ~/app:\n  net: [\n   a, b, # c\n  ]\n" },
		{ "projects:\n ~/app:\n  net:\n  - a # c",
		  "projects:\n ~/app:\n  net:\n  - a # c\n  - b\n" },
		{ "projects:\n ~/app: {net: [b]}\n", "projects:\n ~/app: {net: [b]}\n" },
		{ "\xef\xbb\xbfprojects: {\xc3\xa9: 1, ~/app: {net: [a]}}\r\n",
		  "\xef\xbb\xbfprojects: {\xc3\xa9: 1, ~/app: {net: [a, b]}}\r\n" },
		{ "projects:\r\n  ~/app:\r\n", "projects:\r\n  ~/app:\r\n    net: [b]\r\n" },
	};
	struct error err;

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct buf text = { 0 };

		buf_puts(&text, cases[i][0]);
		if (document_add_item("file", &text, keys, "b", &err) < 0)
			fail_msg("%s: %s", cases[i][0], err.text);
		assert_string_equal(buf_text(&text), cases[i][1]);
	}
}

static void a_text_that_would_be_damaged_is_left_alone(void **state)
{
	static const char *const cases[] = { "projects: [a]", "projects: a", "a: [", "a: 1\n...\n",
					     "projects: {~/app: {net: {a: 1}}}" };
	struct error err;

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct buf text = { 0 };

		buf_puts(&text, cases[i]);
		assert_int_equal(document_add_item("file", &text, keys, "b", &err), -1);
		assert_string_equal(buf_text(&text), cases[i]);
	}
}

static void a_value_stays_one_value(void **state)
{
	struct buf text = { 0 };
	struct error err;

	(void)state;
	assert_int_equal(document_add_item("file", &text, keys + 2, "*.a, [b]: #\n", &err), 0);
	assert_string_equal(buf_text(&text), "net: [\"*.a, [b]: #\\n\"]\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_layout_keeps_all_that_it_had),
		cmocka_unit_test(a_text_that_would_be_damaged_is_left_alone),
		cmocka_unit_test(a_value_stays_one_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
