/* Formats errors into their fixed buffers. It calls no malloc(), so any process can use it. */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FORMAT_INTO(text, format)                                  \
	do {                                                       \
		va_list args;                                      \
		va_start(args, format);                            \
		(void)vsnprintf(text, sizeof(text), format, args); \
		va_end(args);                                      \
	} while (0)

int error_set(struct error *err, const char *format, ...)
{
	/* The text is built in a copy, because an argument may point into `err`. */
	struct error made = { 0 };

	FORMAT_INTO(made.text, format);
	*err = made;
	return -1;
}

int error_usage(struct error *err, const char *format, ...)
{
	struct error made = { .usage = true };

	FORMAT_INTO(made.text, format);
	*err = made;
	return -1;
}

int error_refuse(struct error *err, enum refusal refusal, const char *format, ...)
{
	struct error made = { .refusal = refusal };

	FORMAT_INTO(made.text, format);
	*err = made;
	return -1;
}

int error_sys(struct error *err, const char *call, const char *path)
{
	const int errnum = errno;

	error_set(err, "%s%s%.1024s: %s", call, path ? " " : "", path ? path : "",
		  strerror(errnum));
	err->errnum = errnum;
	(void)snprintf(err->call, sizeof(err->call), "%s", call);
	return -1;
}

static int join(struct error *err, const char *first, const char *between, const char *second)
{
	struct error joined;

	error_set(&joined, "%s%s%s", first, between, second);
	memcpy(err->text, joined.text, sizeof(err->text));
	return -1;
}

int error_prefix(struct error *err, const char *format, ...)
{
	char prefix[sizeof(err->text)];

	FORMAT_INTO(prefix, format);
	return join(err, prefix, ": ", err->text);
}

int error_advise(struct error *err, const char *format, ...)
{
	char advice[sizeof(err->text)];

	FORMAT_INTO(advice, format);
	return join(err, err->text, "; ", advice);
}

int error_as(struct error *err, enum refusal refusal)
{
	if (err->refusal == REFUSAL_NONE)
		err->refusal = refusal;
	return -1;
}

const char *refusal_name(enum refusal refusal)
{
	static const char *const names[] = {
		[REFUSAL_NONE] = "",
		[REFUSAL_CONFINEMENT_UNAVAILABLE] = "confinement-unavailable",
		[REFUSAL_RULE_UNENFORCEABLE] = "rule-unenforceable",
		[REFUSAL_EGRESS_WALL_UNAVAILABLE] = "egress-wall-unavailable",
		[REFUSAL_GRANT_TOO_WIDE] = "grant-too-wide",
		[REFUSAL_CUSTODY_BINARY_UNSAFE] = "custody-binary-unsafe",
		[REFUSAL_POLICY_UNTRUSTED] = "policy-untrusted",
		[REFUSAL_BYPASS_REFUSED] = "bypass-refused",
		[REFUSAL_CONTROL_VERB_INSIDE_RUN] = "control-verb-inside-run",
		[REFUSAL_CELL_UNMEASURED] = "cell-unmeasured",
		[REFUSAL_CELL_FAILED] = "cell-failed",
		[REFUSAL_CONTAINER_OVER_SSH] = "container-over-ssh",
		[REFUSAL_STATE_UNWRITABLE] = "state-unwritable",
		[REFUSAL_SECRET_UNPROTECTED] = "secret-unprotected",
		[REFUSAL_POLICY_FLOOR] = "policy-floor",
	};

	return (size_t)refusal < COUNT(names) ? names[refusal] : "";
}

enum refusal refusal_named(const char *name)
{
	for (enum refusal each = REFUSAL_NONE + 1; name && *refusal_name(each); each++)
		if (strcmp(refusal_name(each), name) == 0)
			return each;
	return REFUSAL_NONE;
}

/* Only glibc has strerrorname_np(), so the errors that a sandbox can cause are listed here. */
const char *errno_name(int errnum)
{
#define NAMED(name) [name] = #name
	static const char *const names[] = {
		NAMED(EPERM),	     NAMED(ENOENT),	NAMED(ESRCH),		NAMED(EINTR),
		NAMED(EIO),	     NAMED(ENXIO),	NAMED(ENOEXEC),		NAMED(EBADF),
		NAMED(EAGAIN),	     NAMED(ENOMEM),	NAMED(EACCES),		NAMED(EBUSY),
		NAMED(EEXIST),	     NAMED(EXDEV),	NAMED(ENODEV),		NAMED(ENOTDIR),
		NAMED(EISDIR),	     NAMED(EINVAL),	NAMED(EMFILE),		NAMED(ENOTTY),
		NAMED(ENOSPC),	     NAMED(EROFS),	NAMED(EPIPE),		NAMED(ENOSYS),
		NAMED(ELOOP),	     NAMED(EOVERFLOW),	NAMED(EPROTONOSUPPORT), NAMED(EOPNOTSUPP),
		NAMED(EAFNOSUPPORT), NAMED(EADDRINUSE), NAMED(EADDRNOTAVAIL),	NAMED(ENETUNREACH),
		NAMED(ECONNRESET),   NAMED(ETIMEDOUT),	NAMED(ECONNREFUSED),	NAMED(EHOSTUNREACH),
		NAMED(EDQUOT),	     NAMED(E2BIG),
	};
#undef NAMED
	static char number[16];

	if (errnum > 0 && (size_t)errnum < COUNT(names) && names[errnum])
		return names[errnum];
	(void)snprintf(number, sizeof(number), "E%d", errnum);
	return number;
}

bool errno_means_absent(int errnum)
{
	return errnum == ENOENT || errnum == ENOTDIR || errnum == ELOOP;
}
