/* Starts the user's pager as a host program. Runs in the `cordon` process. */
#include "cli/pager.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/process.h"
#include "cli/say.h"
#include "sandbox/config/custody.h"

struct pager pager_open(void)
{
	const char *chosen = getenv("PAGER");
	const struct strv argv = strv_split(chosen ? chosen : "less", ' ');
	const struct pager none = { stdout, 0 };
	struct error err;
	int ends[2];

	say_progress(NULL);
	if (!isatty(STDOUT_FILENO) || !argv.count)
		return none;
	*argv.at = custody_find(*argv.at, NULL, &err);
	if (!*argv.at && chosen)
		say("PAGER is not used: %s", err.text);
	if (!*argv.at || fd_pipe(ends, &err) < 0)
		return none;
	auto_close int theirs = ends[0], ours = ends[1];
	struct strv env = custody_environment(NULL);

	if (!env_get(&env, "LESS"))
		env_set(&env, "LESS", "FRX");
	const pid_t pid = process_start(
		&argv, &env, (const int[]){ theirs, STDOUT_FILENO, STDERR_FILENO }, 3, &err);
	FILE *out = pid < 0 ? NULL : fdopen(ours, "w");

	if (!out)
		return none;
	fd_take(&ours);
	/* The user may leave the pager early, or press Ctrl-C in it, and it dies if cordon does. */
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGINT, SIG_IGN);
	return (struct pager){ out, pid };
}

void pager_close(struct pager *pager)
{
	if (!pager->pid)
		return;
	(void)fclose(pager->out);
	process_wait(pager->pid);
	*pager = (struct pager){ stdout, 0 };
}
