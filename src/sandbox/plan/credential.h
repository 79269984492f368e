/*
 * A credential that the run may use and never holds. The run has the placeholder, and
 * cordon-injector puts the real value in its place in requests to the credential's hosts. These
 * structures live in the supervisor.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/strv.h"

enum {
	CREDENTIAL_LIMIT = 64, /* In one run. */
	CREDENTIAL_VALUE_LIMIT = 16384,
	CREDENTIAL_PLACEHOLDER_LEAST = 16,
	/* A shorter value is not looked for in other text, which it would match by chance. */
	CREDENTIAL_RECOGNISABLE_LEAST = 12,
	/* A renewal that takes longer is killed, and the requests that wait for it go on. */
	CREDENTIAL_RENEWAL_MS = 30000,
};

struct credential_value {
	/* The real value, with no control character. It is never printed, journalled or exported.
	 */
	const char *text;
	/* From this time, in milliseconds since 1970, a request waits for `renew`. 0 for never. */
	int64_t renew_at;
};

struct credential {
	const char *name; /* For messages and the journal, such as "GITHUB_TOKEN". */
	const char *placeholder;
	const char *variable; /* The variable of the run that holds the placeholder, or NULL. */
	bool is_agents_key;   /* Its hosts were worked out by cordon, which may have missed one. */
	struct credential_value value;
	/*
	 * Each is HOST or HOST:PORT, with no wildcard. The port is 443 unless it is given. Naming a
	 * host here does not allow it.
	 */
	struct strv hosts;
	/*
	 * The request headers in which the placeholder is replaced, in any case. Inside a Basic
	 * value it is replaced too.
	 */
	struct strv headers;
	/*
	 * If not empty, only requests for these paths get the value, and others keep the
	 * placeholder. Each is /PATH or HOST[:PORT]/PATH, in which * matches any text.
	 */
	struct strv paths;
	/*
	 * NULL, or a function that fetches a new value. It is called when a request needs a value
	 * that is past `renew_at`, or (`rejected`) when a host answered the value with 401.
	 * Requests that need the value wait for it, and so does that 401.
	 *
	 * It runs in a child of the supervisor with no open descriptor but /dev/null on 0 to 2, so
	 * it may block and cannot keep state in memory. `credential->value` is the value in use. An
	 * error is journalled and shown when the run ends, so it must not quote a value.
	 */
	int (*renew)(const struct credential *credential, bool rejected,
		     struct credential_value *renewed, struct error *err);
	const void *context; /* For `renew`. */
};

struct credentials {
	struct credential *at;
	size_t count;
};

/* Has git and npm send one of the run's variables as their token for a host. */
struct tool_login {
	const char *host; /* HOST or, for a port other than 443, HOST:PORT. */
	const char *variable;
	const char *user; /* The user name for git, or NULL. */
	const char *key;  /* The setting that the value was taken from, or NULL. */
};

struct tool_logins {
	struct tool_login *at;
	size_t count;
};
