/* One system call, as strace -y -s 0 prints it. The text is a stranger's: any may be forged. */
#pragma once

#include <stdbool.h>

enum { SYSCALL_NAME_LIMIT = 32, SYSCALL_PATH_LIMIT = 1024 };

/* What a call wanted of its operand. */
enum want {
	WANT_READ,
	WANT_WRITE,
	WANT_CREATE, /* To write it, or to make it if it is missing. */
	WANT_ENTRY,  /* To rename or remove it, which changes its directory. */
	WANT_SOCKET, /* To connect to a pathname socket. */
	WANT_ADDRESS,
	WANT_OTHER, /* Nothing that a grant gives. */
};

/* Absent text is empty, and longer text is cut. */
struct traced_call {
	char name[SYSCALL_NAME_LIMIT];
	char errno_name[SYSCALL_NAME_LIMIT]; /* If it failed. */
	char operand[SYSCALL_PATH_LIMIT];    /* A path as it was given, or ADDRESS:PORT. */
	char base[SYSCALL_PATH_LIMIT];	     /* The directory that came with a relative path. */
	enum want want;
	long returned; /* A new process's id is in strace's own namespace. -1 if none. */
};

/*
 * Takes "NAME(ARGUMENTS) = RESULT", or its beginning; false for anything else. The error of a
 * connection that did not block, which getsockopt() gives, becomes a connect() with no operand.
 */
bool syscall_parse(const char *text, struct traced_call *call);
