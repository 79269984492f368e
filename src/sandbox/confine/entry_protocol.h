/*
 * cordon-entry: process 1 of a boundary that another program makes. That program gets no variable,
 * argument or stream of the command's. They all come over the line, a unix socket, and so do the
 * signals and the true wait status. When the line closes the entry exits, and the tree with it.
 */
#pragma once

#define ENTRY_PROGRAM "cordon-entry"

/* With no argument the line is this descriptor. Otherwise the argument is a socket to dial. */
enum { ENTRY_SOCKET_FD = 3 };

enum entry_kind {
	/* To the entry. */
	ENTRY_CONFIG,	/* With two files: the words below, and the seccomp filter. */
	ENTRY_SOCKET,	/* Of the family `value` and the type `detail`. The answer is the same. */
	ENTRY_TERMINAL, /* The answer is the same, with the master and slave of a controlling one.
			 */
	/* With the three streams, and perhaps the door's descriptor for sockets (see door_open).
	 * `value` has a bit for each signal that the command is to ignore. */
	ENTRY_START,
	ENTRY_SIGNAL, /* `value`. */
	/* From it. */
	ENTRY_READY,	   /* After the brief, with the filter's listener if it has one. */
	ENTRY_FAILED,	   /* Instead: `value` is an errno, and `text` says of what. */
	ENTRY_EXEC_FAILED, /* `value` is the errno. */
	ENTRY_STATUS,	   /* `value` is a wait status: the command stopped, or ended. */
};

struct entry_message {
	enum entry_kind kind;
	int value, detail;
	char text[256];
};

/* Each word of the brief is one of these letters, a text and a NUL. */
enum entry_word {
	WORD_PROGRAM = 'p',
	WORD_ARGUMENT = 'a',
	WORD_VARIABLE = 'v',
	WORD_DIRECTORY = 'd',
	WORD_MOUNT = 'm',	/* "INODE/PATH": what must have been mounted there. */
	WORD_PROCESSES = 'n',	/* For RLIMIT_NPROC. */
	WORD_NOTIFY = 'q',	/* The filter asks the supervisor about some calls. */
	WORD_NEW_SESSION = 's', /* The entry is outside the caller's session, with its own PATH. */
};
