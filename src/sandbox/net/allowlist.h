/* The door's allow-list. Deciding is pure: it looks nothing up. */
#pragma once

#include "base/error.h"
#include "sandbox/net/target.h"

struct allow_rule {
	struct target target; /* With no port it means 443 and 80. */
	bool wildcard;	      /* The names beneath `target`, and not that name itself. */
};

struct allow_list {
	struct allow_rule *at;
	size_t count;
};

/* Appends HOST, *.DOMAIN or an address, each with an optional :PORT. */
int allow_add(struct allow_list *list, const char *text, struct error *err);
/* Fills `ports` and returns how many the rule has. */
size_t allow_rule_ports(const struct allow_rule *rule, uint16_t ports[2]);
bool allow_rule_has_host(const struct allow_rule *rule, const struct target *target);
/* Whether a rule has the target's host and port. A target with no port asks about any port. */
bool allow_target(const struct allow_list *list, const struct target *target);
/*
 * Whether an allowed target may be dialled at `address`: it is public, or a rule names it, with the
 * target's port or with none. "localhost" names its own two addresses.
 */
bool allow_address(const struct allow_list *list, const struct target *target,
		   const struct address *address);
/* The shortest rule that allows `target`. */
struct target_text allow_suggest(const struct target *target);
