/* Text, string lists and numbers. */
#include "unit.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/number.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"

static void escaping_leaves_nothing_that_a_terminal_obeys(void **state)
{
	static const char *const cases[][2] = {
		{ "caf\xc3\xa9 \xf0\x9f\x99\x82", "caf\xc3\xa9 \xf0\x9f\x99\x82" },
		{ "\x1b[2J\r\x7f", "\\x1b[2J\\x0d\\x7f" },
		{ "a\nb\t", "a\\x0ab\\x09" },
		{ "\xc2\x9b", "\\xc2\\x9b" },			/* CSI as one character. */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" },		/* A line separator. */
		{ "\xc0\xaf", "\\xc0\\xaf" },			/* Overlong. */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },		/* A surrogate. */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" }, /* Past Unicode. */
		{ "\xe2\x82", "\\xe2\\x82" },			/* Cut short. */
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_string_equal(text_escape(cases[i][0]), cases[i][1]);
	assert_string_equal(text_escape((const char[]){ '\xe2', '\x80', '\xae', 0 }),
			    "\\xe2\\x80\\xae");
	assert_string_equal(text_escape_lines("a\n\tb\r"), "a\n\tb\\x0d");
	assert_string_equal(text_utf8("\x1b\0\xff", 3), "\x1b\\x00\\xff");
}

static void a_shell_reads_a_quoted_word_back_whole(void **state)
{
	static const char *const words[] = { "",      "plain", "a b",	   "it's",  "$HOME",
					     "`id`;", "~",     "*\n\\\"!", "A=b #c" };
	struct error err;

	(void)state;
	for (size_t i = 0; i < COUNT(words); i++) {
		struct capture shell = { .limit = 4096, .timeout_ms = 30000 };
		struct strv argv = { 0 };

		strv_add(&argv, "/bin/sh", "-c",
			 mem_printf("printf '<%%s>' %s end", text_quote(words[i])), NULL);
		assert_int_equal(process_capture(&argv, &shell, &err), 0);
		assert_string_equal(buf_text(&shell.out), mem_printf("<%s><end>", words[i]));
	}
}

static void a_name_is_safe_in_a_path(void **state)
{
	static const char *const bad[] = { "", ".", "..", "-rf", "a/b", "a b", "\xc3\xa9" };

	(void)state;
	for (size_t i = 0; i < COUNT(bad); i++)
		assert_false(text_is_name(bad[i]));
	assert_true(text_is_name("claude-code_2.1"));
	assert_true(text_is_name(mem_printf("%064d", 0)));
	assert_false(text_is_name(mem_printf("%065d", 0)));
}

static void only_a_close_name_is_suggested(void **state)
{
	static const char *const names[] = { "read", "write", "confinement", NULL };

	(void)state;
	assert_string_equal(text_suggest(names, "wirte"), " (did you mean write?)");
	assert_string_equal(text_suggest(names, "confin"), " (did you mean confinement?)");
	assert_string_equal(text_suggest(names, "network"), "");
	assert_string_equal(text_suggest(names, mem_printf("%0500d", 0)), "");
	assert_string_equal(text_choices(names), "read, write or confinement");
}

static void a_list_ends_in_null_at_every_size(void **state)
{
	struct strv list = { 0 };

	(void)state;
	assert_null(*strv_vector(&list));
	for (size_t i = 0; i < 300; i++) {
		strv_push(&list, mem_printf("%zu", i));
		assert_null(list.at[i + 1]);
		assert_string_equal(list.at[i / 2], mem_printf("%zu", i / 2));
	}
	list = strv_split(":b::a:", ':');
	strv_push_once(&list, "b");
	strv_sort(&list);
	assert_string_equal(strv_join(&list, "+"), "a+b");
}

static void a_variable_matches_by_its_whole_name(void **state)
{
	struct strv env = { 0 };

	(void)state;
	env_put(&env, "PATHS=1");
	assert_null(env_get(&env, "PATH"));
	env_set(&env, "PATH", "2");
	env_put(&env, "PATH=a=b");
	assert_string_equal(strv_join(&env, " "), "PATHS=1 PATH=a=b");
}

/* A value of 0 means that the text is refused. */
struct quantity {
	const char *text;
	int64_t value;
};

static void check(bool (*parse)(const char *, int64_t *), const struct quantity *cases)
{
	for (; cases->text; cases++) {
		int64_t value = 0;
		const bool parsed = parse(cases->text, &value);

		if (parsed != (cases->value != 0) || value != cases->value)
			fail_msg("'%s' gave %lld", cases->text, (long long)value);
	}
}

static void durations_and_sizes_parse_whole_or_not_at_all(void **state)
{
	static const struct quantity durations[] = {
		{ "90", 90000 },
		{ "1.5s", 1500 },
		{ "1h30m", 5400000 },
		{ "1ms", 1 },
		{ "1.001s", 1001 },
		{ "365d", DURATION_LIMIT_MS },
		{ "366d", 0 },
		{ "0", 0 },
		{ "0.1ms", 0 },
		{ "", 0 },
		{ "-1", 0 },
		{ "1m30", 0 },
		{ "1e3", 0 },
		{ "0x10", 0 },
		{ "inf", 0 },
		{ "1.2.3s", 0 },
		{ " 1 ", 1000 },
		{ "5 m", 300000 },
		{ "5min", 300000 },
		{ "1h 30m", 5400000 },
		{ "90 Seconds", 90000 },
		{ "1 day, 1 hour and 1 sec", 90001000 },
		{ "1w", 604800000 },
		{ "1 30m", 0 },
		{ "1h 30", 0 },
		{ "1,5s", 0 },
		{ "1:30", 0 },
		{ "1h,", 0 },
		{ "1h and", 0 },
		{ "1 month", 0 },
		{ " ", 0 },
		{ 0 },
	};
	static const struct quantity sizes[] = {
		{ "1", 1 },
		{ "512M", 512 << 20 },
		{ "1.5G", 3 << 29 },
		{ "2kib", 2048 },
		{ "1025T", 0 },
		{ "0", 0 },
		{ "1G1M", 0 },
		{ "M", 0 },
		{ "2 GB", 2LL << 30 },
		{ " 2gb ", 2LL << 30 },
		{ "2\xc2\xa0Gi", 2LL << 30 },
		{ "3 megabytes", 3 << 20 },
		{ "1 024", 0 },
		{ "1,5G", 0 },
		{ 0 },
	};
	int64_t value;

	(void)state;
	check(number_parse_duration, durations);
	check(number_parse_size, sizes);
	assert_true(number_parse("65535", 1, 65535, &value));
	assert_false(number_parse("65536", 1, 65535, &value));
	assert_false(number_parse("+1", 1, 65535, &value));
	assert_false(number_parse("18446744073709551617", 1, INT64_MAX, &value));
}

static void an_id_carries_its_time(void **state)
{
	const char *id = clock_new_id('r');

	(void)state;
	assert_true(text_is_name(id));
	assert_string_not_equal(id, clock_new_id('r'));
	assert_true(clock_id_time(id) > 0 && clock_id_time(id) <= clock_id_time(clock_new_id('r')));
	assert_int_equal(clock_id_time("r00000010abcdefg"), 36);
	assert_int_equal(clock_id_time("../../etc/passwd"), 0);
}

static void a_digest_is_what_b2sum_prints(void **state)
{
	(void)state;
	assert_string_equal(digest_bytes("abc", 3),
			    "bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319");
}

static void a_long_list_says_how_many_are_left_out(void **state)
{
	const struct strv list = strv_split("a b c", ' ');

	(void)state;
	assert_string_equal(strv_join_first(&list, 3, " and "), "a, b, c");
	assert_string_equal(strv_join_first(&list, 2, " and "), "a, b and 1 more");
	assert_string_equal(strv_join_first(&(struct strv){ 0 }, 2, " and "), "");
}

static void only_a_whole_home_becomes_a_tilde(void **state)
{
	(void)state;
	assert_string_equal(path_abbreviate("/home/a/b", "/home/a"), "~/b");
	assert_string_equal(path_abbreviate("/home/ab", "/home/a"), "/home/ab");
	assert_string_equal(path_abbreviate("/etc", "/"), "/etc");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(escaping_leaves_nothing_that_a_terminal_obeys),
		cmocka_unit_test(a_shell_reads_a_quoted_word_back_whole),
		cmocka_unit_test(a_name_is_safe_in_a_path),
		cmocka_unit_test(only_a_close_name_is_suggested),
		cmocka_unit_test(a_list_ends_in_null_at_every_size),
		cmocka_unit_test(a_variable_matches_by_its_whole_name),
		cmocka_unit_test(durations_and_sizes_parse_whole_or_not_at_all),
		cmocka_unit_test(an_id_carries_its_time),
		cmocka_unit_test(a_digest_is_what_b2sum_prints),
		cmocka_unit_test(a_long_list_says_how_many_are_left_out),
		cmocka_unit_test(only_a_whole_home_becomes_a_tilde),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
