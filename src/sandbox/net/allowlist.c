/* Parses and matches allow rules. The supervisor validates them, and cordon-door enforces them. */
#include "sandbox/net/allowlist.h"

#include <string.h>

#include "base/mem.h"
#include "base/text.h"

enum { PORT_HTTP = 80, PORT_HTTPS = 443 };

/* Returns NULL, or what is wrong with the rule. */
static const char *parse(const char *text, struct allow_rule *rule)
{
	const char *domain = text_after(text, "*.");
	const char *host = domain ? domain : text;
	struct address address;

	rule->wildcard = domain;
	if (text_equal(text, "*"))
		return "to allow every host, use --egress open";
	if (strchr(host, '/'))
		return "a rule has no scheme, path or address range";
	if (strchr(host, '*'))
		return "'*' can only be the whole first label";
	if (address_parse(host, &address)) {
		rule->target = target_of_address(&address, 0);
	} else {
		const char *problem = target_parse(host, strlen(host), &rule->target);

		if (problem)
			return problem;
	}
	return domain && rule->target.literal ? "'*.' goes before a name, not an address" : NULL;
}

int allow_add(struct allow_list *list, const char *text, struct error *err)
{
	struct allow_rule rule;
	const char *problem = parse(text, &rule);

	if (problem)
		return error_usage(err,
				   "'%.300s' is not HOST, HOST:PORT, *.DOMAIN or an address: %s",
				   text, problem);
	list_push(list, rule);
	return 0;
}

size_t allow_rule_ports(const struct allow_rule *rule, uint16_t ports[2])
{
	ports[0] = rule->target.port ? rule->target.port : PORT_HTTPS;
	ports[1] = rule->target.port ? rule->target.port : PORT_HTTP;
	return rule->target.port ? 1 : 2;
}

bool allow_rule_has_host(const struct allow_rule *rule, const struct target *target)
{
	return rule->wildcard ? target_is_beneath(target, rule->target.host)
			      : text_equal(target->host, rule->target.host);
}

bool allow_target(const struct allow_list *list, const struct target *target)
{
	list_foreach(rule, list) {
		uint16_t ports[2];

		allow_rule_ports(rule, ports);
		if ((!target->port || target->port == ports[0] || target->port == ports[1]) &&
		    allow_rule_has_host(rule, target))
			return true;
	}
	return false;
}

bool allow_address(const struct allow_list *list, const struct target *target,
		   const struct address *address)
{
	if (!address_restriction(address) ||
	    (target_is_loopback(target) && address_is_loopback(address)))
		return true;
	list_foreach(rule, list)
		if (rule->target.literal && address_equal(&rule->target.address, address) &&
		    (!rule->target.port || rule->target.port == target->port))
			return true;
	return false;
}

struct target_text allow_suggest(const struct target *target)
{
	struct target rule = *target;

	if (rule.port == PORT_HTTP || rule.port == PORT_HTTPS)
		rule.port = 0;
	return target_format(&rule);
}
