/* Parses and matches allow rules. The supervisor validates them, and cordon-door enforces them. */
#include "sandbox/net/allowlist.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/mem.h"
#include "base/number.h"
#include "base/text.h"

enum { PORT_HTTP = 80, PORT_HTTPS = 443 };

/* Returns NULL, or what is wrong with the rule. */
static const char *parse_host(const char *text, struct allow_rule *rule)
{
	const char *domain = text_after(text, "*.");
	const char *host = domain ? domain : text;
	struct address address;

	rule->wildcard = domain;
	if (text_equal(text, "*"))
		return "to allow every host, use --egress open";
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

/* Returns the usual port of the scheme that `url` starts with, or 0. */
static uint16_t port_of_scheme(const char *url)
{
	static const struct {
		const char *prefix;
		uint16_t port;
	} schemes[] = {
		{ "http://", PORT_HTTP }, { "https://", PORT_HTTPS }, { "ws://", PORT_HTTP },
		{ "wss://", PORT_HTTPS }, { "ssh://", 22 },	      { "git://", 9418 },
	};

	for (size_t i = 0; i < COUNT(schemes); i++)
		if (strncasecmp(url, schemes[i].prefix, strlen(schemes[i].prefix)) == 0)
			return schemes[i].port;
	return 0;
}

static int reject(const char *text, const char *problem, struct error *err)
{
	return error_usage(err, "'%.300s' is not HOST, HOST:PORT, *.DOMAIN or an address: %s", text,
			   problem);
}

/*
 * Splits ADDRESS/BITS[:PORT], where brackets may enclose the address or the range. Returns the
 * range without brackets, or NULL if `text` is of another form.
 */
static const char *split_range(const char *text, const char **port)
{
	const char *start = text + (*text == '['), *slash = strchr(start, '/');
	const size_t digits = slash ? strspn(slash + 1, "0123456789") : 0;
	struct address address;

	if (!digits)
		return NULL;
	const char *base = mem_ndup(start, strcspn(start, "]/")), *end = slash + 1 + digits;

	end += *end == ']';
	*port = text_after(end, ":");
	if (!address_parse(base, &address) || (*end && !*port))
		return NULL;
	return mem_printf("%s/%.*s", base, (int)digits, slash + 1);
}

static const char *parse_range(const char *text, const char *port_text, struct allow_rule *rule)
{
	struct address_range range;
	int64_t port = 0;

	if (port_text && !number_parse(port_text, 1, UINT16_MAX, &port))
		return "a port is a number from 1 to 65535";
	if (!address_range_parse(text, &range))
		return "a range has up to 32 bits for IPv4, and up to 128 for IPv6";
	const struct address first = address_range_first(&range);
	const struct address_text base = address_format(&first);
	const unsigned bits = range.bits - (address_is_v4(&first) ? 96 : 0);

	if (!bits)
		return "to allow every host, use --egress open";
	if (!address_equal(&first, &range.base))
		return mem_printf("that range starts at %s, so give %s/%u or the address alone",
				  base.text, base.text, bits);
	*rule = (struct allow_rule){ .target = target_of_address(&first, (uint16_t)port) };
	if (range.bits == 128)
		return NULL;
	rule->range = range;
	rule->target.literal = false;
	(void)snprintf(rule->target.host, sizeof(rule->target.host), "%s/%u", base.text, bits);
	return NULL;
}

/* No message here repeats more of a URL than its host, because the rest may hold a secret. */
int allow_add(struct allow_list *list, const char *text, struct error *err)
{
	const size_t scheme = strcspn(text, ":/?#");
	const char *after_scheme = text_after(text + scheme, "://");
	const char *start = after_scheme ? after_scheme : text;
	const char *host = mem_ndup(start, strcspn(start, "/?#")), *rest = start + strlen(host);
	const char *port = NULL, *range = split_range(text, &port);
	struct allow_rule rule = { 0 };

	if (strchr(text, '@'))
		return error_usage(err, "a host is allowed whole, for every user and path; give "
					"HOST or HOST:PORT, with no user name, password or '@'");
	const char *problem = range ? parse_range(range, port, &rule) : parse_host(host, &rule);

	if (problem)
		return reject(range ? range : host, problem, err);
	if (after_scheme && !rule.target.port)
		rule.target.port = port_of_scheme(text);
	if (after_scheme && !rule.target.port)
		return error_usage(
			err, "cordon knows no port for that URL's scheme; give %.300s:PORT", host);
	if (!range && *rest && !text_equal(rest, "/"))
		return error_usage(err,
				   "a host is allowed whole, so a rule has no path or query; to "
				   "allow all of this one, give %s",
				   text_quote(allow_rule_text(&rule)));
	list_push(list, rule);
	return 0;
}

const char *allow_rule_text(const struct allow_rule *rule)
{
	const struct target_text target = target_format(&rule->target);

	return mem_printf("%s%s", rule->wildcard ? "*." : "", target.text);
}

size_t allow_rule_ports(const struct allow_rule *rule, uint16_t ports[2])
{
	ports[0] = rule->target.port ? rule->target.port : PORT_HTTPS;
	ports[1] = rule->target.port ? rule->target.port : PORT_HTTP;
	return rule->target.port ? 1 : 2;
}

/*
 * A range opens non-public addresses only of the kind that it starts with. A wide range of public
 * addresses therefore does not open the private or link-local ones that lie within it.
 */
static bool has_address(const struct allow_rule *rule, const struct address *address)
{
	const char *restriction = address_restriction(address);

	if (!rule->range.bits)
		return rule->target.literal && address_equal(&rule->target.address, address);
	return address_range_has(&rule->range, address) &&
	       (!restriction || text_equal(restriction, address_restriction(&rule->range.base)));
}

bool allow_rule_has_host(const struct allow_rule *rule, const struct target *target)
{
	if (rule->range.bits)
		return target->literal && has_address(rule, &target->address);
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

static bool covers_hosts(const struct allow_rule *outer, const struct allow_rule *inner)
{
	if (inner->range.bits)
		return outer->range.bits && outer->range.bits <= inner->range.bits &&
		       has_address(outer, &inner->range.base);
	if (inner->wildcard)
		return outer->wildcard && (text_equal(outer->target.host, inner->target.host) ||
					   target_is_beneath(&inner->target, outer->target.host));
	return allow_rule_has_host(outer, &inner->target);
}

static bool covers_port(const struct allow_list *list, const struct allow_rule *rule, uint16_t port)
{
	list_foreach(outer, list) {
		uint16_t ports[2];

		allow_rule_ports(outer, ports);
		if ((port == ports[0] || port == ports[1]) && covers_hosts(outer, rule))
			return true;
	}
	return false;
}

bool allow_covers(const struct allow_list *list, const struct allow_rule *rule)
{
	uint16_t ports[2];

	allow_rule_ports(rule, ports);
	return covers_port(list, rule, ports[0]) && covers_port(list, rule, ports[1]);
}

bool allow_address(const struct allow_list *list, const struct target *target,
		   const struct address *address)
{
	if (!address_restriction(address) ||
	    (target_is_loopback(target) && address_is_loopback(address)))
		return true;
	list_foreach(rule, list)
		if (has_address(rule, address) &&
		    (!rule->target.port || rule->target.port == target->port))
			return true;
	return false;
}

bool allow_is_repeat(const struct strv *known, const char *name, bool from_dns)
{
	strv_foreach(each, known) {
		const char *rest = text_after(name, each);

		if (rest && (!*rest || (*rest == '.' && from_dns)))
			return true;
	}
	return false;
}

struct target_text allow_suggest(const struct target *target)
{
	struct target rule = *target;

	if (rule.port == PORT_HTTP || rule.port == PORT_HTTPS)
		rule.port = 0;
	return target_format(&rule);
}

static void add_word(struct strv *words, const char *prefix, const struct target *target)
{
	const struct target_text rule = allow_suggest(target);

	strv_push_once(words, mem_printf("%s%s", prefix, text_quote(rule.text)));
}

static void suggest(struct strv *words, const char *prefix, const struct target *target,
		    bool unlisted, const struct address *address)
{
	if (unlisted)
		add_word(words, prefix, target);
	if (address) {
		const struct target literal = target_of_address(address, target->port);

		add_word(words, prefix, &literal);
	}
}

void allow_suggest_flags(struct strv *flags, const struct target *target, bool unlisted,
			 const struct address *address)
{
	suggest(flags, "--allow-net ", target, unlisted, address);
}

const char *allow_suggest_command(const char *id, const struct target *target, bool unlisted,
				  const struct address *address)
{
	struct strv words = { 0 };

	suggest(&words, "", target, unlisted, address);
	return mem_printf("cordon allow %s %s", id ? id : "last", strv_join(&words, " "));
}
