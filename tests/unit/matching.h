/*
 * Runs a unit test by name, which cmocka 1.1 cannot do from outside the program. The build puts
 * this header ahead of every unit test, and tests/runner sets CORDON_TEST_MATCHING.
 */
#pragma once

#include <regex.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

/* Runs the tests whose names match the extended regular expression, or all if none is set. */
static inline int unit_run_matching(const struct CMUnitTest *tests, size_t count,
				    CMFixtureFunction setup, CMFixtureFunction teardown)
{
	const char *pattern = getenv("CORDON_TEST_MATCHING") ?: ".";
	static struct CMUnitTest chosen[256];
	size_t matched = 0;
	regex_t expression;

	if (count > sizeof(chosen) / sizeof(*chosen)) {
		fprintf(stderr, "too many tests in one file\n");
		return 1;
	}
	if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0) {
		fprintf(stderr, "not a regular expression: %s\n", pattern);
		return 1;
	}
	for (size_t i = 0; i < count; i++)
		if (regexec(&expression, tests[i].name, 0, NULL, 0) == 0)
			chosen[matched++] = tests[i];
	regfree(&expression);
	return _cmocka_run_group_tests("tests", chosen, matched, setup, teardown);
}

#undef cmocka_run_group_tests
#define cmocka_run_group_tests(tests, setup, teardown) \
	unit_run_matching(tests, sizeof(tests) / sizeof((tests)[0]), setup, teardown)
