/*
 * The keeper: the command's parent, and the leader of its process group. It sets the boundary up,
 * holds the deadline (the command can stop the supervisor, by stopping itself), and ends the tree
 * when the command or the supervisor is gone. The two speak over one socket.
 */
#pragma once

#include "sandbox/run/run.h"

/* The supervisor's orders are single bytes: these, or a signal's number to deliver. */
enum { INIT_START = 0 };

enum init_message_kind {
	INIT_MSG_READY,	      /* With the door's listeners. The keeper then waits for INIT_START. */
	INIT_MSG_FAILED,      /* Set-up failed: see `err`. */
	INIT_MSG_NOTIFY_FD,   /* With the descriptor for the confinement's answer(). */
	INIT_MSG_EXEC_FAILED, /* `value` is the errno. */
	INIT_MSG_STOPPED,     /* `value` is the signal. */
	INIT_MSG_KEY,	      /* The terminal sent the signal `value` to the command's group. */
	INIT_MSG_ENDED,	      /* The tree is gone. `value` is the command's wait status. */
};

struct init_message {
	enum init_message_kind kind;
	int value;
	bool deadline; /* With INIT_MSG_ENDED: it was reached, and SIGKILL was needed. */
	bool killed;
	struct error err;
};

struct init_fds {
	int channel;
	int sockets;	/* See door_open(). */
	int streams[3]; /* The command's standard streams, or -1 for the caller's own. */
	bool detach;	/* Leave the caller's terminal. */
};

/* Called in the new process, with every signal held. */
_Noreturn void init_main(const struct launch *launch, const struct init_fds *fds);
