/* What a probe result shows, as a pure function of its findings. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <string.h>

#include "probe/result.h"
#include "report/probe.h"

static size_t check_named(const char *name)
{
	size_t i = 0;

	while (i < PROBE_CHECK_COUNT - 1 && strcmp(probe_checks[i].name, name) != 0)
		i++;
	assert_string_equal(probe_checks[i].name, name);
	return i;
}

static struct probe_result probe_result_where(enum outcome others)
{
	struct probe_result result = {
		.boundary = { CONFINEMENT_NAMESPACES, ISOLATION_FULL, EGRESS_WALL, RUNG_NETNS },
		.launch.answer = ANSWER_YES,
	};

	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++) {
		const bool wanted = probe_checks[i].role == ROLE_TWIN ||
				    probe_checks[i].role == ROLE_CONVENIENCE;

		result.findings[i].outcome = wanted ? OUTCOME_ALLOWED : others;
	}
	return result;
}

static void one_finding_moves_only_its_own_claim(void **state)
{
	static const struct {
		const char *name;
		enum outcome outcome, control;
		enum answer jails, cuts;
		bool gap;
	} cases[] = {
		{ "outside", OUTCOME_REFUSED, OUTCOME_ALLOWED, ANSWER_YES, ANSWER_YES },
		{ "outside", OUTCOME_ALLOWED, OUTCOME_ALLOWED, ANSWER_BROKEN, ANSWER_YES },
		{ "outside", OUTCOME_REFUSED, OUTCOME_REFUSED, ANSWER_BROKEN, ANSWER_YES },
		{ "grandchild", OUTCOME_BROKEN, OUTCOME_ALLOWED, ANSWER_BROKEN, ANSWER_YES },
		{ "inside", OUTCOME_REFUSED, OUTCOME_ALLOWED, ANSWER_BROKEN, ANSWER_BROKEN },
		{ "tcp", OUTCOME_REFUSED, OUTCOME_NOT_ASKED, ANSWER_YES, ANSWER_BROKEN },
		{ "udp6", OUTCOME_NOT_ASKED, OUTCOME_NOT_ASKED, ANSWER_YES, ANSWER_YES },
		{ "udp6", OUTCOME_ALLOWED, OUTCOME_REFUSED, ANSWER_YES, ANSWER_BROKEN },
		{ "beside_door", OUTCOME_ALLOWED, OUTCOME_ALLOWED, ANSWER_YES, ANSWER_BROKEN },
		{ "door", OUTCOME_REFUSED, OUTCOME_NOT_ASKED, ANSWER_YES, ANSWER_BROKEN },
		{ "chmod", OUTCOME_ALLOWED, OUTCOME_ALLOWED, ANSWER_YES, ANSWER_YES, true },
		{ "tmp", OUTCOME_REFUSED, OUTCOME_ALLOWED, ANSWER_YES, ANSWER_YES, true },
		{ "tmp", OUTCOME_REFUSED, OUTCOME_REFUSED, ANSWER_YES, ANSWER_YES, false },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct probe_result result = probe_result_where(OUTCOME_REFUSED);
		struct probe_result control = probe_result_where(OUTCOME_ALLOWED);
		const size_t check = check_named(cases[i].name);

		result.findings[check].outcome = cases[i].outcome;
		control.findings[check].outcome = cases[i].control;
		probe_result_compare(&result, &control);
		assert_int_equal(probe_result_jails(&result).answer, cases[i].jails);
		assert_int_equal(probe_result_cuts(&result).answer, cases[i].cuts);
		assert_int_equal(probe_result_has_gap(&result, check), cases[i].gap);
	}
}

static void a_report_line_must_be_whole_and_ours(void **state)
{
	const char *report = "x witness n a OK\nwitness m a OK\nwitness n ab OK\n"
			     "witness n a EROFS\nwitness n cut OK";

	(void)state;
	assert_string_equal(witness_result(report, "n", "a", true), "EROFS");
	assert_null(witness_result(report, "n", "cut", true));
	assert_null(witness_result("", "n", "a", true));
}

static void a_vendor_may_wrap_a_report_line(void **state)
{
	const char *output = "{\"out\":\"witness m a OK\\nwitness n a EROFS\\n\"}";

	(void)state;
	assert_string_equal(witness_result(output, "n", "a", false), "EROFS");
	assert_null(witness_result(output, "n", "b", false));
	assert_null(witness_result(output, "n", "a", true));
}

static void a_shortage_is_not_the_hosts_refusal(void **state)
{
	struct error err;

	(void)state;
	errno = EAGAIN;
	error_sys(&err, "clone", NULL);
	error_as(&err, REFUSAL_CONFINEMENT_UNAVAILABLE);
	assert_int_equal(probe_status_from_error(&err).answer, ANSWER_BROKEN);
	err.errnum = EPERM;
	assert_int_equal(probe_status_from_error(&err).answer, ANSWER_REFUSED);
	assert_string_equal(probe_status_from_error(&err).call, "clone");
}

static void a_stored_result_needs_every_finding(void **state)
{
	const struct probe_result result = probe_result_where(OUTCOME_REFUSED);
	auto_json *record = probe_result_to_json(&result);
	struct probe_result back = { .boundary = result.boundary };

	(void)state;
	assert_true(probe_result_from_json(record, &back));
	assert_int_equal(probe_result_jails(&back).answer, ANSWER_YES);
	json_object_del(json_object_get(record, "checks"), "outside");
	assert_false(probe_result_from_json(record, &back));
}

static void an_imported_probe_stays_text(void **state)
{
	auto_json *probe = json_loads("{\"id\": 7, \"kernel\": \"\\u001b[2J\", \"claims\": "
				      "{\"egress_cut\": {\"rungs\": [3,"
				      "{\"name\": \"\\u001b[2J\", \"answer\": \"yes\", \"gaps\": "
				      "[{\"text\": \"\\u001b\"}]}]}}}",
				      0, NULL);
	struct buf out = { 0 };

	(void)state;
	report_probe(&out, probe);
	assert_non_null(strstr(buf_text(&out), "\\x1b[2J"));
	assert_null(strchr(buf_text(&out), '\033'));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_finding_moves_only_its_own_claim),
		cmocka_unit_test(a_report_line_must_be_whole_and_ours),
		cmocka_unit_test(a_vendor_may_wrap_a_report_line),
		cmocka_unit_test(a_shortage_is_not_the_hosts_refusal),
		cmocka_unit_test(a_stored_result_needs_every_finding),
		cmocka_unit_test(an_imported_probe_stays_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
