/*
 * Init: the command's parent, and the leader of its process group. It is process 1 of the run's pid
 * namespace, or a subreaper where there is none. It sets up the boundary, enforces the deadline,
 * and kills the run's processes once the command or the supervisor is gone. The deadline is init's
 * job because the command can stop the supervisor, by stopping itself.
 *
 * This header defines the messages on the socket between init and the supervisor.
 */
#pragma once

#include "sandbox/run/run.h"

/* The supervisor sends single bytes: INIT_START, or the number of a signal to deliver. */
enum { INIT_START = 0 };

enum init_message_kind {
	/* Set-up is done, and init waits for INIT_START. Carries the egress proxy's listeners. */
	INIT_MSG_READY,
	/* Set-up failed: see `err`. */
	INIT_MSG_FAILED,
	/* Carries the descriptors that sandbox/kernel/listener.h lists. */
	INIT_MSG_NOTIFY_FD,
	/* execvp() failed, and `value` is the errno. */
	INIT_MSG_EXEC_FAILED,
	/* The command was stopped by the signal `value`. */
	INIT_MSG_STOPPED,
	/* The terminal sent the signal `value` to the command's group. */
	INIT_MSG_KEY,
	/* No process of the run is left. `value` is the command's wait status. */
	INIT_MSG_ENDED,
};

struct init_message {
	enum init_message_kind kind;
	int value;
	bool deadline; /* With INIT_MSG_ENDED: the deadline was reached. */
	bool killed;   /* With INIT_MSG_ENDED: the grace period ran out, so SIGKILL was sent. */
	/* With INIT_MSG_ENDED: the path at index `hidden` of the plan's `hidden` became visible. */
	bool exposed;
	size_t hidden;
	struct error err;
};

struct init_fds {
	int channel;	/* The socket to the supervisor. */
	int sockets;	/* Where cordon-door asks for sockets, or -1: see door_open(). */
	int streams[3]; /* The command's standard streams, or -1 for the caller's own. */
	bool detach;	/* Start a new session, away from the caller's terminal. */
};

/* The whole life of init. Call it in the child of isolate_fork(), with every signal blocked. */
_Noreturn void init_main(const struct launch *launch, const struct init_fds *fds);
