/*
 * The keeper: the command's parent, and the leader of its process group. It sets the boundary up,
 * holds the deadline (the command can stop the supervisor, by stopping itself), and ends the tree
 * when the command or the supervisor is gone. The two speak over one socket.
 */
#pragma once

#include "sandbox/run/run.h"

/* The supervisor's orders are single bytes: these, or a signal's number to deliver. */
enum { ORDER_GO = 0 };

enum report_kind {
	REPORT_READY,	    /* With the door's listeners. The keeper then waits for ORDER_GO. */
	REPORT_FAILED,	    /* Set-up failed: see `err`. */
	REPORT_QUESTIONS,   /* With the descriptor for the confinement's answer(). */
	REPORT_EXEC_FAILED, /* `value` is the errno. */
	REPORT_STOPPED,	    /* `value` is the signal. */
	REPORT_KEY,	    /* The terminal sent the signal `value` to the command's group. */
	REPORT_ENDED,	    /* The tree is gone. `value` is the command's wait status. */
};

struct report {
	enum report_kind kind;
	int value;
	bool deadline; /* With REPORT_ENDED: it was reached, and SIGKILL was needed. */
	bool killed;
	struct error err;
};

struct keeper_fds {
	int channel;
	int sockets;	/* See door_open(). */
	int streams[3]; /* The command's standard streams, or -1 for the caller's own. */
	bool detach;	/* Leave the caller's terminal. */
};

/* Called in the new process, with every signal held. */
_Noreturn void keeper_main(const struct launch *launch, const struct keeper_fds *fds);
