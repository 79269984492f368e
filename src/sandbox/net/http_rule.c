/* Parses and matches rules about HTTP requests, in the supervisor and in cordon-injector. */
#include "sandbox/net/http_rule.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define EXAMPLE "such as 'GET api.example.com/repos/*'"

enum { PORT_HTTPS = 443, RULE_TEXT_LIMIT = 2048 };

static int parse_host(const char *text, struct allow_rule *host, struct error *err)
{
	struct allow_list list = { 0 };

	if (strchr(text, '*'))
		return error_usage(err,
				   "'%.300s' has a wildcard; name each host, because cordon makes "
				   "a certificate for it when the run starts",
				   text);
	if (allow_add(&list, text, err) < 0)
		return -1;
	*host = list.at[0];
	return 0;
}

int http_rule_parse_host(const char *text, struct target *target, struct error *err)
{
	struct allow_rule host = { 0 };

	if (parse_host(text, &host, err) < 0)
		return -1;
	*target = host.target;
	if (!target->port)
		target->port = PORT_HTTPS;
	return 0;
}

/* No message here repeats a query, because that may hold a secret. */
static int parse_place(const char *text, struct http_rule *rule, struct error *err)
{
	const char *after_scheme = text_after(text + strcspn(text, ":/"), "://");
	const char *path = strchr(after_scheme ? after_scheme : text, '/');

	if (strlen(text) > RULE_TEXT_LIMIT)
		return error_usage(err, "a rule has at most %d characters", RULE_TEXT_LIMIT);
	if (strpbrk(text, "?#"))
		return error_usage(err, "a rule matches the path alone; remove its '?' or '#' and "
					"what follows");
	const char *host = path ? mem_ndup(text, (size_t)(path - text)) : text;

	if (path != text && parse_host(host, &rule->host, err) < 0)
		return -1;
	if (!path)
		return error_usage(err, "the rule has no path; for every path, write %s/*", host);
	for (const char *at = path; *at; at++)
		if (!isgraph((unsigned char)*at))
			return error_usage(err,
					   "write the path as it is sent, with %%%02X in place of "
					   "that character",
					   (unsigned char)*at);
	if (http_path_is_ambiguous(path))
		return error_usage(err,
				   "no request can match '%.300s': cordon refuses '.', '..', '//' "
				   "and encoded slashes unless the rule's path is /*",
				   path);
	rule->path = path;
	return 0;
}

static int parse_methods(const char *text, struct strv *methods, struct error *err)
{
	char *upper = mem_dup(text);

	for (char *at = upper; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	if (text_equal(upper, "*"))
		return 0;
	*methods = strv_split(upper, ',');
	if (!methods->count || upper[strspn(upper, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_,")])
		return error_usage(err, "a rule starts with a method or '*', " EXAMPLE);
	return 0;
}

int http_rule_add(struct http_rules *rules, const char *text, struct error *err)
{
	static const char blanks[] = " \t\r\n";
	const char *start = text + strspn(text, blanks);
	const char *methods = mem_ndup(start, strcspn(start, blanks));
	const char *rest = start + strlen(methods);
	char *place = mem_dup(rest + strspn(rest, blanks));
	struct http_rule rule = { 0 };

	for (size_t end = strlen(place); end && strchr(blanks, place[end - 1]);)
		place[--end] = '\0';
	if (!*place || *place == '/')
		return error_usage(err, "a rule is one quoted 'METHOD HOST/PATH', " EXAMPLE);
	if (parse_methods(methods, &rule.methods, err) < 0 || parse_place(place, &rule, err) < 0)
		return -1;
	list_push(rules, rule);
	return 0;
}

int http_rule_add_path(struct http_rules *rules, const char *text, struct error *err)
{
	struct http_rule rule = { 0 };

	if (parse_place(text, &rule, err) < 0)
		return -1;
	list_push(rules, rule);
	return 0;
}

static bool has_host(const struct http_rule *rule, const struct target *target)
{
	uint16_t ports[2];

	allow_rule_ports(&rule->host, ports);
	return !*rule->host.target.host || (allow_rule_has_host(&rule->host, target) &&
					    (target->port == ports[0] || target->port == ports[1]));
}

bool http_rules_have_host(const struct http_rules *rules, const struct target *target)
{
	list_foreach(rule, rules)
		if (has_host(rule, target))
			return true;
	return false;
}

/* Unlike in fnmatch(), only "*" is special. After a mismatch the latest "*" takes one more byte. */
static bool matches(const char *pattern, const char *path)
{
	const char *after_star = NULL, *resume = NULL;

	while (*path) {
		if (*pattern == '*') {
			after_star = ++pattern;
			resume = path;
		} else if (*pattern == *path) {
			pattern++;
			path++;
		} else if (after_star) {
			pattern = after_star;
			path = ++resume;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

bool http_rules_allow(const struct http_rules *rules, const struct target *target,
		      const char *method, const char *path)
{
	const bool ambiguous = http_path_is_ambiguous(path);

	list_foreach(rule, rules)
		if (has_host(rule, target) &&
		    (!rule->methods.count || strv_has(&rule->methods, method)) &&
		    (ambiguous ? text_equal(rule->path, "/*") : matches(rule->path, path)))
			return true;
	return false;
}

/*
 * Returns the next byte of a path after percent-decoding, and moves past it. Some servers decode
 * more than once, so "%252e" counts as "." too.
 */
static int next_decoded(const char **path, bool *encoded)
{
	int byte = (unsigned char)*(*path)++;

	*encoded = false;
	while (byte == '%' && isxdigit((unsigned char)(*path)[0]) &&
	       isxdigit((unsigned char)(*path)[1])) {
		byte = (int)strtol((const char[]){ (*path)[0], (*path)[1], '\0' }, NULL, 16);
		*path += 2;
		*encoded = true;
	}
	return byte;
}

/*
 * A segment of dots alone is ambiguous even if blanks or ";parameters" follow, which some servers
 * remove first. So are a backslash, a control character and the overlong UTF-8 forms of ASCII.
 */
bool http_path_is_ambiguous(const char *path)
{
	enum { START, DOTS, NAME } segment = NAME;

	while (*path) {
		bool encoded;
		const int byte = next_decoded(&path, &encoded);

		if (byte == '\\' || iscntrl(byte) || byte == 0xc0 || byte == 0xc1 ||
		    (byte == '%' && (*path == '%' || *path == 'u')) || (byte == '#' && !encoded))
			return true;
		if (byte == '/' && (encoded || segment != NAME))
			return true;
		if (segment == DOTS && strchr("; ?#", byte))
			return true;
		if (byte == '/')
			segment = START;
		else
			segment = byte == '.' && segment != NAME ? DOTS : NAME;
	}
	return segment == DOTS;
}
