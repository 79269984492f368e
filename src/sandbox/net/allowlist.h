/*
 * The allow-list of the door (the egress proxy), for the supervisor and cordon-door. Its decisions
 * do no I/O and resolve no name.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "sandbox/net/target.h"

struct allow_rule {
	struct target target; /* A rule with no port allows 443 and 80. */
	/* The rule matches the subdomains of `target`, but not `target` itself. */
	bool wildcard;
	/* Unless its `bits` is 0, the rule matches this range, and the target's host is its text.
	 */
	struct address_range range;
};

struct allow_list {
	struct allow_rule *at;
	size_t count;
};

/*
 * Appends the rule `text`, which is HOST, *.DOMAIN, an address or ADDRESS/BITS, with an optional
 * :PORT. It may be written as a URL with no path, whose scheme then gives the port. Anything else
 * is a usage error.
 */
int allow_add(struct allow_list *list, const char *text, struct error *err);
/* Returns the rule in its usual spelling, which allow_add() reads back. */
const char *allow_rule_text(const struct allow_rule *rule);
/* Fills both elements of `ports`, and returns how many distinct ports the rule allows. */
size_t allow_rule_ports(const struct allow_rule *rule, uint16_t ports[2]);
/* Returns whether the rule matches the target's host, whatever the port. */
bool allow_rule_has_host(const struct allow_rule *rule, const struct target *target);
/* Returns whether a rule matches the target's host and port. A target with no port matches any. */
bool allow_target(const struct allow_list *list, const struct target *target);
/* Returns whether the list allows every host and port that `rule` does. */
bool allow_covers(const struct allow_list *list, const struct allow_rule *rule);
/*
 * Returns whether the door may connect to `address` for an allowed target. The address must be
 * public, or a rule must name it or its range, with the target's port or with no port. A loopback
 * target, such as "localhost", may also use loopback addresses. This check stops an allowed name
 * from leading into the local network.
 */
bool allow_address(const struct allow_list *list, const struct target *target,
		   const struct address *address);
/*
 * Whether the refused `name` is among `known`. After a refusal a resolver asks again with each
 * search domain appended, so a name `from_dns` that extends a known one is a repeat too.
 */
bool allow_is_repeat(const struct strv *known, const char *name, bool from_dns);
/* Returns the shortest rule that allows `target`. */
struct target_text allow_suggest(const struct target *target);
/*
 * Adds to `flags`, once each and quoted for a shell, an --allow-net for `target` if it is
 * `unlisted`, and one for `address` on the target's port unless that is NULL.
 */
void allow_suggest_flags(struct strv *flags, const struct target *target, bool unlisted,
			 const struct address *address);
/* Returns the `cordon allow` command that gives the same rules to the live run `id`. */
const char *allow_suggest_command(const char *id, const struct target *target, bool unlisted,
				  const struct address *address);
