/*
 * Rules about HTTP requests: those of --allow-http, and a credential's hosts and paths. The
 * supervisor validates them, and cordon-injector applies them. Nothing here does I/O.
 */
#pragma once

#include "sandbox/net/allowlist.h"

struct http_rule {
	struct strv methods;	/* In upper case. An empty list allows every method. */
	struct allow_rule host; /* It has no wildcard. Its name is "" for every host. */
	const char *path;	/* It starts with "/", and each "*" in it matches any text. */
};

struct http_rules {
	struct http_rule *at;
	size_t count;
};

/*
 * Appends the rule `text`, which is 'METHOD HOST[:PORT]/PATH'. METHOD may be "*" or a
 * comma-separated list. Anything else is a usage error.
 */
int http_rule_add(struct http_rules *rules, const char *text, struct error *err);
/* Appends a rule for every method, from "/PATH" or "HOST[:PORT]/PATH". */
int http_rule_add_path(struct http_rules *rules, const char *text, struct error *err);
/* Parses a credential's HOST[:PORT]. The port is 443 unless it is given. */
int http_rule_parse_host(const char *text, struct target *target, struct error *err);

/* Whether any rule is for this host and port. */
bool http_rules_have_host(const struct http_rules *rules, const struct target *target);
/*
 * Whether a rule matches the request. `path` has no query. An ambiguous path matches only a rule
 * that covers the whole host.
 */
bool http_rules_allow(const struct http_rules *rules, const struct target *target,
		      const char *method, const char *path);
/* Whether a server might take `path` for another one, as it does "/public/../secret". */
bool http_path_is_ambiguous(const char *path);
