#include "sandbox/run/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/fd.h"
#include "sandbox/run/signals.h"

enum { ORPHAN_PAUSE_US = 50000 };

static bool in_foreground(const struct terminal *terminal)
{
	return terminal->fd >= 0 && tcgetpgrp(terminal->fd) == getpgrp();
}

void terminal_lend(struct terminal *terminal)
{
	if (terminal->wanted && in_foreground(terminal))
		terminal->lent = tcsetpgrp(terminal->fd, terminal->group) == 0;
}

/* With signals held, or asking from the background would stop cordon. */
static void take_back(struct terminal *terminal)
{
	if (!terminal->lent)
		return;
	signals_hold(true);
	tcsetpgrp(terminal->fd, getpgrp());
	signals_hold(false);
	terminal->lent = false;
}

void terminal_open(struct terminal *terminal, pid_t group)
{
	*terminal = (struct terminal){
		.fd = open("/dev/tty", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC),
		.group = group,
		.wanted = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO),
	};
	terminal_lend(terminal);
}

bool terminal_follow_stop(struct terminal *terminal, int signal)
{
	const bool asks = signal == SIGTTIN || signal == SIGTTOU;
	const bool had_it = terminal->lent;

	/* Any other stop is not this job's: whoever stopped the command will continue it. */
	if (!had_it && !terminal->suspending && !(asks && terminal->fd >= 0))
		return false;
	terminal->suspending = false;
	terminal->wanted = terminal->wanted || asks;
	if (!asks || !in_foreground(terminal)) {
		take_back(terminal);
		/* Ctrl-Z would have reached the rest of cordon's group, had it kept the terminal.
		 */
		signals_stop(asks ? signal : SIGTSTP, had_it);
		/* An orphaned group does not stop, and the command would ask again at once. */
		if (asks && !in_foreground(terminal))
			usleep(ORPHAN_PAUSE_US);
	}
	terminal_lend(terminal);
	return true;
}

void terminal_close(struct terminal *terminal)
{
	take_back(terminal);
	fd_close(&terminal->fd);
}
