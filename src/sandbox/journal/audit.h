/* The `audit:` settings, and the lines that go to the system's log. Runs in the cordon process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "sandbox/journal/seal.h"

enum {
	AUDIT_FORMAT = 1,
	AUDIT_LINE_LIMIT = 960, /* With its header, a line is within the 1,024 bytes of RFC 3164. */
	AUDIT_WAIT_MS = 500,	/* One process waits for the log this long in all. */
	AUDIT_HOSTS_LIMIT = 100, /* The refused destinations that one run logs. */
};

struct audit {
	bool syslog;
	int64_t keep_ms; /* 0 if no file sets it. */
};

/* Adds one file's settings. They can turn the log on and keep journals longer, never the reverse.
 */
void audit_raise(struct audit more);
struct audit audit_settings(void);

/*
 * With `audit.syslog`, logs an event of the run `id`. It takes the reference to `details`, and
 * leaves out those of its members that do not fit.
 */
void audit_log(const char *event, const char *id, const struct seal *digest, json_t *details);
/* Logs `entry`, a line of the run's journal, if it is a start, an end, a widening or a refusal. */
void audit_log_entry(const char *id, const json_t *entry, const struct seal *digest);
/* Chains and logs a refusal under an id of its own, unless a run's end has already told of it. */
void audit_log_refusal(const char *verb, const struct error *refusal);
/* Returns a sentence if a line did not reach the log, and otherwise NULL. */
const char *audit_loss(void);
