/* Moves the terminal's foreground between cordon and the command. Runs in the supervisor. */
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

/*
 * Makes cordon's group the foreground again. Signals are blocked, because tcsetpgrp() from the
 * background would otherwise stop cordon with SIGTTOU.
 */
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
	const bool needs_terminal = signal == SIGTTIN || signal == SIGTTOU;
	const bool was_lent = terminal->lent;

	/* Ignore a stop that is not job control's: whoever stopped the command will continue it. */
	if (!was_lent && !terminal->suspending && !(needs_terminal && terminal->fd >= 0))
		return false;
	terminal->suspending = false;
	terminal->wanted = terminal->wanted || needs_terminal;
	if (!needs_terminal || !in_foreground(terminal)) {
		take_back(terminal);
		/*
		 * If the command had the terminal, stop cordon's whole group, as Ctrl-Z would have.
		 */
		signals_stop(needs_terminal ? signal : SIGTSTP, was_lent);
		/*
		 * An orphaned process group does not stop, so the command would ask for the
		 * terminal again at once. Pause to avoid a busy loop.
		 */
		if (needs_terminal && !in_foreground(terminal))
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
