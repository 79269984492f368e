/*
 * Job control. The command has a process group of its own, so that `kill 0` cannot reach the
 * caller's. The supervisor therefore does what a shell does: lends it the terminal, and stops and
 * continues with it.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct terminal {
	int fd;	     /* The controlling terminal, or -1. */
	pid_t group; /* The command's. */
	bool wanted; /* The command should have the terminal whenever cordon is in the foreground.
		      */
	bool lent;
	bool suspending; /* cordon was sent SIGTSTP, and has passed it on. */
};

/* In a pipeline the terminal stays with the others until the command asks for it. */
void terminal_open(struct terminal *terminal, pid_t group);
/* Call it when cordon is continued. */
void terminal_lend(struct terminal *terminal);
/* The command stopped on `signal`. Returns whether to continue it now. */
bool terminal_follow_stop(struct terminal *terminal, int signal);
void terminal_close(struct terminal *terminal);
