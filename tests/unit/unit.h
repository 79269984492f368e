/* cmocka, with the headers that it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"

#define assert_contains(text, part)                                    \
	do {                                                           \
		if (!strstr(text, part))                               \
			fail_msg("expected '%s' in '%s'", part, text); \
	} while (0)

/* Runs a test in a new working directory, which is also its home. */
#define unit_scratch_test(test) \
	cmocka_unit_test_setup_teardown(test, unit_enter_scratch, unit_leave_scratch)

static inline int unit_enter_scratch(void **state)
{
	const char *temporary = getenv("TMPDIR");
	const char *made = mkdtemp(mem_printf("%s/cordon-unit.XXXXXX", temporary ?: "/tmp"));
	const char *real = made ? path_resolve(made, NULL) : NULL;
	struct error err;

	if (!real)
		return -1;
	*state = mem_dup(real);
	return chdir(real) || setenv("HOME", real, 1) || unsetenv("XDG_STATE_HOME") ||
	       unsetenv("XDG_CONFIG_HOME") || dirs_find(&err);
}

static inline int unit_leave_scratch(void **state)
{
	struct error err;

	return chdir("/") || file_remove_tree(*state, &err);
}

/* Writes a file beneath the working directory, making the directories on the way. */
static inline void unit_put(const char *name, const char *text)
{
	struct error err;

	assert_int_equal(file_replace_beneath(".", name, text, strlen(text), &err), 0);
}
