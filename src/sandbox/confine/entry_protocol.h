/*
 * The protocol between the shim and cordon-entry, which is process 1 inside a boundary that a
 * runtime (bwrap, podman or docker) makes. The runtime is given none of the command's variables,
 * arguments or streams. They travel over one unix socket, as do signals and the command's exact
 * wait status. When that socket closes cordon-entry exits, and the kernel kills the run's other
 * processes.
 */
#pragma once

#define ENTRY_PROGRAM "cordon-entry"

/*
 * The socket's descriptor when cordon-entry has no argument. An argument is a path to connect to.
 */
enum { ENTRY_SOCKET_FD = 3 };

enum entry_kind {
	/* To cordon-entry, with two descriptors: the configuration words and the seccomp filter. */
	ENTRY_CONFIG,
	/*
	 * To cordon-entry: create a socket of family `value` and type `detail`. The reply has the
	 * same kind, and carries the socket or an errno in `value`.
	 */
	ENTRY_SOCKET,
	/*
	 * To cordon-entry: create a controlling terminal. The reply has the same kind, and carries
	 * the master and the slave.
	 */
	ENTRY_TERMINAL,
	/*
	 * To cordon-entry: start the command. It carries the three standard streams, and may carry
	 * the descriptor on which the egress proxy asks for sockets (see door_open()). `value` has
	 * a bit for each signal that the command is to ignore.
	 */
	ENTRY_START,
	/* To cordon-entry: deliver the signal `value`. */
	ENTRY_SIGNAL,
	/*
	 * From cordon-entry: ENTRY_CONFIG is applied. With WORD_NOTIFY it carries the
	 * descriptors that sandbox/kernel/listener.h lists.
	 */
	ENTRY_READY,
	/*
	 * From cordon-entry: a step failed. `value` is the errno, and `text` names the call or
	 * path.
	 */
	ENTRY_FAILED,
	/* From cordon-entry: execvp() failed, and `value` is the errno. */
	ENTRY_EXEC_FAILED,
	/* From cordon-entry: the command stopped or ended, and `value` is its wait status. */
	ENTRY_STATUS,
};

struct entry_message {
	enum entry_kind kind;
	int value, detail;
	char text[256];
};

/* The configuration is a series of words. Each is one of these letters, a text and a NUL. */
enum entry_word {
	WORD_PROGRAM = 'p',
	WORD_ARGUMENT = 'a',
	WORD_VARIABLE = 'v',
	WORD_DIRECTORY = 'd',
	WORD_MOUNT = 'm',     /* "INODE/PATH": the inode that must be mounted at /PATH. */
	WORD_PROCESSES = 'n', /* The value for RLIMIT_NPROC. */
	WORD_NOTIFY = 'q',    /* Install the filter with a notification descriptor. */
	/*
	 * cordon-entry is in a container: outside the caller's session, and with the image's PATH.
	 */
	WORD_NEW_SESSION = 's',
};
