/* Parses HOST:PORT, from rules in the supervisor and from the agent's requests in cordon-door. */
#include "sandbox/net/target.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

/*
 * getaddrinfo() reads "127.1", "2130706433" and "0x7f.1" as addresses. A name whose last label is
 * numeric is therefore rejected, so that an address cannot pass for a name.
 */
static bool is_numeric(const char *label)
{
	const char *hex = text_after(label, "0x");

	return hex ? !hex[strspn(hex, "0123456789abcdef")] : !label[strspn(label, "0123456789")];
}

static const char *check_name(const char *name)
{
	for (const char *label = name;;) {
		const size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_");

		if (label[length] && label[length] != '.')
			return "a name holds only ASCII letters, digits, '-', '_' and '.'";
		if (length == 0 || length > TARGET_LABEL_LIMIT || *label == '-')
			return "each label of a name has 1 to 63 characters, and no leading '-'";
		if (!label[length])
			return is_numeric(label) ? "an IPv4 address is four decimal numbers" : NULL;
		label += length + 1;
	}
}

static const char *parse_host(char *host, struct target *target)
{
	size_t length = strlen(host);
	const bool bracketed = length > 2 && *host == '[' && host[length - 1] == ']';
	struct address address;

	if (bracketed || (length && host[length - 1] == '.'))
		host[--length] = '\0';
	if (bracketed != !!strchr(host, ':'))
		return "an IPv6 address, and nothing else, goes in brackets";
	if (address_parse(host + bracketed, &address)) {
		*target = target_of_address(&address, target->port);
		return NULL;
	}
	if (length > TARGET_NAME_LIMIT)
		return "a name has at most 253 characters";
	memcpy(target->host, host, length + 1);
	return bracketed ? "that is not an IPv6 address" : check_name(host);
}

const char *target_parse(const char *bytes, size_t length, struct target *target)
{
	char text[sizeof(struct target_text)] = "";
	int64_t port = 0;

	*target = (struct target){ 0 };
	if (length >= sizeof(text))
		return "a name has at most 253 characters";
	if (memchr(bytes, '\0', length))
		return "a name cannot hold NUL";
	for (size_t i = 0; i < length; i++)
		text[i] = (char)tolower((unsigned char)bytes[i]);
	char *colon = strrchr(text, ':');

	if (colon && !strchr(colon, ']')) {
		*colon = '\0';
		if (!number_parse(colon + 1, 1, UINT16_MAX, &port))
			return "a port is a number from 1 to 65535";
	}
	target->port = (uint16_t)port;
	return parse_host(text, target);
}

struct target target_of_address(const struct address *address, uint16_t port)
{
	struct target target = { .literal = true, .address = *address, .port = port };
	const struct address_text text = address_format(address);

	memcpy(target.host, text.text, sizeof(text.text));
	return target;
}

struct target_text target_format(const struct target *target)
{
	struct target_text out;
	const bool v6 = strchr(target->host, ':');
	const size_t length =
		(size_t)snprintf(out.text, sizeof(out.text), v6 ? "[%s]" : "%s", target->host);

	if (target->port)
		(void)snprintf(out.text + length, sizeof(out.text) - length, ":%u", target->port);
	return out;
}

bool target_is_loopback(const struct target *target)
{
	return target->literal ? address_is_loopback(&target->address)
			       : text_equal(target->host, "localhost");
}

bool target_is_beneath(const struct target *target, const char *domain)
{
	const size_t length = strlen(target->host), tail = strlen(domain);

	return !target->literal && length > tail && target->host[length - tail - 1] == '.' &&
	       text_ends(target->host, domain);
}
