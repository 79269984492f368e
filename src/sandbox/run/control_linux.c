/*
 * Tells the processes of runs from all others on Linux, in init and the supervisor.
 *
 * The mark is a hard RLIMIT_LOCKS below the supervisor's. Linux does not enforce that limit, so it
 * changes nothing for the command. It survives fork() and execve(), and only the machine's root can
 * raise it again.
 */
#include "sandbox/run/control.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/text.h"

#define LIMIT_LABEL "\nMax file locks"

void control_mark_run(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_LOCKS, &limit) < 0 || !limit.rlim_max)
		return;
	limit.rlim_max = limit.rlim_max > INT32_MAX ? INT32_MAX : limit.rlim_max - 1;
	if (limit.rlim_cur > limit.rlim_max)
		limit.rlim_cur = limit.rlim_max;
	(void)setrlimit(RLIMIT_LOCKS, &limit);
}

/* This reads /proc, because prlimit() fails for a process that has another group id. */
bool control_is_outside_runs(pid_t pid)
{
	const char *table = pid > 0 ? file_text(mem_printf("/proc/%d/limits", pid)) : NULL;
	const char *row = table ? strstr(table, LIMIT_LABEL) : NULL;
	const struct strv columns = strv_split(row ? row + strlen(LIMIT_LABEL) : NULL, ' ');
	struct rlimit own;

	if (columns.count < 2 || getrlimit(RLIMIT_LOCKS, &own) < 0)
		return false;
	return text_equal(columns.at[1], "unlimited") ||
	       strtoull(columns.at[1], NULL, 10) >= own.rlim_max;
}
