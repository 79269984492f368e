/*
 * Error reporting, for any process. A function that can fail takes a `struct error *` last, fills
 * it and returns -1 (or NULL). An error holds no pointer, so a child process can send one through a
 * pipe.
 */
#pragma once

#include <stdbool.h>

#include "base/macro.h"

/* The exit status when cordon itself refuses or fails, so that the command did not run. */
enum { EXIT_REFUSED = 125 };

/* The reasons for which cordon refuses to go on. Their names are public: see refusal_name(). */
enum refusal {
	REFUSAL_NONE,
	REFUSAL_CONFINEMENT_UNAVAILABLE,
	REFUSAL_RULE_UNENFORCEABLE,
	REFUSAL_EGRESS_WALL_UNAVAILABLE,
	REFUSAL_GRANT_TOO_WIDE,
	REFUSAL_CUSTODY_BINARY_UNSAFE,
	REFUSAL_POLICY_UNTRUSTED,
	REFUSAL_BYPASS_REFUSED,
	REFUSAL_CONTROL_VERB_INSIDE_RUN,
	REFUSAL_CELL_UNMEASURED,
	REFUSAL_CELL_FAILED,
	REFUSAL_CONTAINER_OVER_SSH,
	REFUSAL_STATE_UNWRITABLE,
	REFUSAL_SECRET_UNPROTECTED,
	REFUSAL_POLICY_FLOOR,
};

struct error {
	enum refusal refusal;
	bool usage; /* The command line is at fault. */
	int errnum; /* If a system call failed, this is its errno and `call` is its name. */
	char call[32];
	/*
	 * The message is one line: the cause, then the fix. It is not yet escaped for a terminal.
	 */
	char text[1536];
};

/*
 * These three fill `err` with a plain error, a usage error or a refusal. They return -1, as do the
 * other error_*() functions, so that a caller can return their result.
 */
int error_set(struct error *err, const char *format, ...) PRINTF(2);
int error_usage(struct error *err, const char *format, ...) PRINTF(2);
int error_refuse(struct error *err, enum refusal refusal, const char *format, ...) PRINTF(3);
/* Records errno as "CALL PATH: reason". `path` may be NULL. */
int error_sys(struct error *err, const char *call, const char *path);
/* These two change the message of a filled error, to "PREFIX: text" and to "text; ADVICE". */
int error_prefix(struct error *err, const char *format, ...) PRINTF(2);
int error_advise(struct error *err, const char *format, ...) PRINTF(2);
/* Turns a filled error into a refusal, unless it is one already. */
int error_as(struct error *err, enum refusal refusal);

/* Returns a refusal's public name, such as "grant-too-wide", or "" for REFUSAL_NONE. */
const char *refusal_name(enum refusal refusal);
/* Returns the refusal of that name, or REFUSAL_NONE. `name` may be NULL. */
enum refusal refusal_named(const char *name);
/* Returns "EACCES" for EACCES. An unlisted number gives "E123", valid until the next call. */
const char *errno_name(int errnum);
/* Whether a look-up that failed with `errnum` shows that there is no such file. EACCES does not. */
bool errno_means_absent(int errnum);
