/*
 * Job control in the supervisor. The command has its own process group, so that `kill 0` cannot
 * reach the caller's. The supervisor therefore does what a shell does: it gives that group the
 * terminal, and it stops and continues when the command does.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct terminal {
	int fd;	     /* The controlling terminal, or -1. */
	pid_t group; /* The command's process group. */
	/* The command should have the terminal whenever cordon is in the foreground. */
	bool wanted;
	bool lent;	 /* The command's group has the terminal now. */
	bool suspending; /* cordon was sent SIGTSTP, and has passed it on. */
};

/*
 * Opens the controlling terminal, and gives it to `group` if standard input and output are both
 * terminals. In a pipeline the other programs keep it until the command tries to use it.
 */
void terminal_open(struct terminal *terminal, pid_t group);
/*
 * Gives the command the terminal, if it wants it and cordon is in the foreground. Call it when
 * cordon is continued.
 */
void terminal_lend(struct terminal *terminal);
/*
 * Handles a stop of the command by `signal`, stopping cordon too where job control calls for it.
 * Returns whether to continue the command now.
 */
bool terminal_follow_stop(struct terminal *terminal, int signal);
/* Takes the terminal back and closes it. */
void terminal_close(struct terminal *terminal);
