/*
 * Parses one system call as `strace -y -s 0` prints it. Runs in the supervisor or a measurement
 * worker. The confined command can write to the trace, so any line may be forged.
 */
#pragma once

#include <stdbool.h>

enum { SYSCALL_NAME_LIMIT = 32, SYSCALL_PATH_LIMIT = 1024 };

/* The kind of access to its operand that a call asked for. */
enum want {
	WANT_READ,
	WANT_WRITE,
	WANT_CREATE,  /* To write it, or to make it if it is missing. */
	WANT_ENTRY,   /* To rename or remove it, which changes its directory. */
	WANT_SOCKET,  /* To connect to a pathname socket. */
	WANT_ADDRESS, /* To reach an IP address and port. */
	WANT_OTHER,   /* Anything that no cordon flag can allow. */
};

/* A parsed call. A text is empty if it is absent, and truncated if it is too long. */
struct traced_call {
	char name[SYSCALL_NAME_LIMIT];
	char errno_name[SYSCALL_NAME_LIMIT]; /* It is empty unless the call failed. */
	char operand[SYSCALL_PATH_LIMIT];    /* A path as it was given, or ADDRESS:PORT. */
	/* The path of the directory descriptor in an *at call. */
	char base[SYSCALL_PATH_LIMIT];
	enum want want;
	/* The result, or -1 if there is none. A new process's id is in strace's pid namespace. */
	long returned;
};

/*
 * Parses "NAME(ARGUMENTS) = RESULT", or the start of such a line, and returns false for anything
 * else. A getsockopt(SO_ERROR) that reports the failure of a non-blocking connect() is returned as
 * a failed connect() with no operand.
 */
bool syscall_parse(const char *text, struct traced_call *call);
