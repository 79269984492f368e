/* Looks a name up with the host's resolver, for `cordon allow`. Runs in the `cordon` process. */
#include "cli/allow_addresses.h"

#include <netdb.h>
#include <string.h>

#include "base/text.h"
#include "sandbox/net/platform.h"

/* The proxy tries no more addresses than this. */
enum { ADDRESS_LIMIT = 16 };

static void add_rules(const struct allow_rule *rule, const struct address *address,
		      struct strv *rules, struct strv *notes)
{
	const char *restriction = address_restriction(address);
	const struct address destination = address_destination(address);
	const struct address_text text = address_format(address);
	uint16_t ports[2];
	const size_t count = allow_rule_ports(rule, ports);

	/* A name that leads to 0.0.0.0 has been blocked on purpose. */
	if (!restriction || !address_equal(&destination, address))
		return;
	/* Clouds serve a machine's credentials there, and any name's owner can point it there. */
	if (text_equal(restriction, "link-local")) {
		strv_push_once(notes, mem_printf("%s resolves to the link-local address %s, which "
						 "stays blocked unless you name it",
						 rule->target.host, text.text));
		return;
	}
	for (size_t i = 0; i < count; i++) {
		const struct target target = target_of_address(address, ports[i]);
		const struct target_text literal = target_format(&target);

		strv_push_once(rules, mem_dup(literal.text));
	}
}

struct strv allow_addresses_of(const struct allow_rule *rule, struct strv *notes)
{
	static const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	const struct target *target = &rule->target;
	struct addrinfo *list;
	struct strv rules = { 0 };
	size_t room = ADDRESS_LIMIT;

	if (rule->wildcard || rule->range.bits || target->literal || target_is_loopback(target))
		return rules;
	/* As in the proxy, only a name without a dot gets the search domains. */
	if (strchr(target->host, '.'))
		door_resolve_exactly();
	if (getaddrinfo(target->host, NULL, &hints, &list) != 0)
		return rules;
	for (const struct addrinfo *each = list; each && room; each = each->ai_next, room--) {
		union address_socket socket = { 0 };

		if (each->ai_addrlen > sizeof(socket))
			continue;
		memcpy(&socket, each->ai_addr, each->ai_addrlen);
		const struct address address = address_of_socket(&socket);

		add_rules(rule, &address, &rules, notes);
	}
	freeaddrinfo(list);
	return rules;
}
