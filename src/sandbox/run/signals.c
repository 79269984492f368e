/* A self-pipe for signals. The supervisor, init and the shim each have their own. */
#include "sandbox/run/signals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/platform.h"

static int ends[2] = { -1, -1 };
static sigset_t caught, before;

static void handle(int number, siginfo_t *info, void *context)
{
	const struct signal_event event = {
		.number = number,
		.from_terminal = info->si_code == PLATFORM_SIGNAL_FROM_KERNEL && !info->si_pid,
		.from_self = info->si_pid == getpid(),
	};
	const int errnum = errno;

	(void)context;
	(void)fd_write_all(ends[1], &event, sizeof(event));
	errno = errnum;
}

int signals_catch(const int *numbers, struct error *err)
{
	const struct sigaction action = { .sa_sigaction = handle,
					  .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction old;

	signals_release();
	if (fd_pipe(ends, err) < 0)
		return -1;
	if (fd_nonblocking(ends[0]) < 0 || fd_nonblocking(ends[1]) < 0)
		return error_sys(err, "fcntl", NULL);
	for (; *numbers; numbers++) {
		sigaction(*numbers, &action, &old);
		if (old.sa_handler == SIG_IGN)
			sigaction(*numbers, &old, NULL);
		else
			sigaddset(&caught, *numbers);
	}
	sigprocmask(SIG_UNBLOCK, &caught, NULL);
	return ends[0];
}

bool signals_next(struct signal_event *event)
{
	return read(ends[0], event, sizeof(*event)) == sizeof(*event);
}

void signals_default(void)
{
	for (int number = 1; ends[0] >= 0 && number < NSIG; number++)
		if (sigismember(&caught, number) == 1)
			(void)signal(number, SIG_DFL);
}

void signals_release(void)
{
	signals_default();
	sigemptyset(&caught);
	fd_close(&ends[0]);
	fd_close(&ends[1]);
}

void signals_hold(bool hold)
{
	sigset_t all;

	sigfillset(&all);
	if (hold)
		sigprocmask(SIG_BLOCK, &all, &before);
	else
		sigprocmask(SIG_SETMASK, &before, NULL);
}

void signals_stop(int number, bool group)
{
	const struct sigaction plain = { .sa_handler = SIG_DFL };
	struct sigaction ours;

	sigaction(number, &plain, &ours);
	kill(group ? 0 : getpid(), number);
	sigaction(number, &ours, NULL);
}
