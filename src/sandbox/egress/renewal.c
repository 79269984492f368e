/* Forks the child that renews a credential, and reads its result. Runs in the supervisor. */
#include "sandbox/egress/renewal.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/number.h"
#include "base/process.h"
#include "sandbox/egress/inspected.h"

struct result {
	bool renewed;
	struct error err;
	int64_t renew_at;
	char text[CREDENTIAL_VALUE_LIMIT + 1];
};

/*
 * The child outlives a supervisor that is killed, and leaves the terminal's session. A refresh
 * token often works only once, so a renewal that was cut short could log the user out.
 */
static int detach(int keep, struct error *err)
{
	const int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	setsid();
	for (int number = 1; number < NSIG; number++)
		(void)signal(number, SIG_DFL);
	process_reset_signals();
	(void)signal(SIGPIPE, SIG_IGN);
	alarm(CREDENTIAL_RENEWAL_MS / 1000);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (dup2(null, fd) < 0)
			return error_sys(err, "dup2", "/dev/null");
	return fd_close_others(&keep, 1) < 0 ? error_sys(err, "close_range", NULL) : 0;
}

static _Noreturn void renew(const struct credential *credential, bool rejected, int fd)
{
	struct result *result = mem_alloc(sizeof(*result));
	struct credential_value value = { 0 };

	result->renewed = detach(fd, &result->err) == 0 &&
			  credential->renew(credential, rejected, &value, &result->err) == 0 &&
			  inspected_check_value(credential->name, value.text, &result->err) == 0;
	if (result->renewed)
		memcpy(result->text, value.text, strlen(value.text));
	result->renew_at = value.renew_at;
	_exit(fd_write_all(fd, result, sizeof(*result)) < 0);
}

int renewal_start(struct renewal *renewal, const struct credential *credential, bool rejected,
		  struct error *err)
{
	int ends[2];

	if (fd_pipe(ends, err) < 0)
		return -1;
	auto_close int ours = ends[0];
	auto_close int theirs = ends[1];
	const pid_t pid = fork();

	if (pid == 0)
		renew(credential, rejected, theirs);
	if (pid < 0)
		return error_sys(err, "fork", NULL);
	*renewal = (struct renewal){ pid, fd_take(&ours) };
	return 0;
}

int renewal_finish(struct renewal *renewal, struct credential *credential, struct error *err)
{
	struct result result;
	const bool whole = fd_read_all(renewal->fd, &result, sizeof(result)) == sizeof(result);
	const int status = process_wait(renewal->pid);

	fd_close(&renewal->fd);
	renewal->pid = 0;
	if (status == 128 + SIGALRM)
		return error_set(err, "it took longer than %s",
				 number_duration(CREDENTIAL_RENEWAL_MS));
	if (!whole)
		return error_set(err, "its process ended with status %d", status);
	if (!result.renewed) {
		*err = result.err;
		return -1;
	}
	credential->value = (struct credential_value){ mem_dup(result.text), result.renew_at };
	return 0;
}
