/* What the supervisor has told cordon-injector: the credentials, their values and the rules. */
#pragma once

#include "sandbox/net/http_rule.h"
#include "sandbox/net/injector_protocol.h"

/* A set of credentials is a 64-bit mask of their indexes. */
enum { POLICY_CREDENTIAL_LIMIT = 64 };
#define SECRET_BIT(secret) (UINT64_C(1) << (secret)->index)

struct targets {
	struct target *at;
	size_t count;
};

struct secret {
	uint32_t index;
	const char *placeholder;
	struct targets hosts;
	struct strv headers;
	struct http_rules paths; /* If empty, every path gets the value. */
	/* The value, and the one before it, which a server may still quote. Either may be NULL. */
	char *value, *previous;
	uint64_t generation; /* It counts the changes of `value`. */

	bool renewable;
	int64_t renew_at;
	bool renewing; /* The supervisor has been asked for a new value, and has not answered. */
	bool rejected; /* That was because of a 401. */
	/* No renewal is asked for before these times of clock_ms(), for each cause. */
	int64_t pause_expired, pause_rejected;
};

struct policy {
	struct {
		struct secret *at;
		size_t count;
	} secrets;
	struct http_rules rules;
	struct targets sites; /* Every host and port that a credential or a rule names. */
	/* Receives each report. The tests set their own. */
	void (*report)(const struct injector_report *report);
};

extern struct policy policy;

/* Applies a message of the kinds from INJECTOR_CREDENTIAL to INJECTOR_RULE, or INJECTOR_VALUE. */
int policy_apply(const struct injector_message *message, struct error *err);
/* Returns the element of `policy.sites` for this host and port, or NULL. */
const struct target *policy_site(const char *host, uint16_t port);
bool secret_is_for(const struct secret *secret, const struct target *site);
/*
 * Asks the supervisor for a new value if the credential has expired or was `rejected`, unless it
 * asked very recently. Returns whether an answer is on its way.
 */
bool secret_renew(struct secret *secret, bool rejected);

/* What a report is about. Every member but `site` may be NULL. */
struct report_subject {
	const struct target *site;
	const char *method, *path;
};

/* Reports an event to the supervisor. `secret` and `reason` may be NULL. */
void policy_report(enum injector_event event, const struct report_subject *subject,
		   const struct secret *secret, const char *reason);
/* Exits the process if `memory` is NULL, and otherwise returns it. */
void *must(void *memory) MEM_NEVER_NULL;
