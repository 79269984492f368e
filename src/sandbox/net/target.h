/*
 * A target is a host and a port, as the supervisor and cordon-door hold them. It is parsed once,
 * and that one value is checked against the rules, recorded and connected to, so no two steps can
 * read a request differently.
 */
#pragma once

#include <stddef.h>

#include "sandbox/net/address.h"

enum { TARGET_NAME_LIMIT = 253, TARGET_LABEL_LIMIT = 63 };

struct target {
	/* A name in lower case with no final dot, or the text of an address. */
	char host[TARGET_NAME_LIMIT + 1];
	bool literal;		/* The host is an IP address. */
	struct address address; /* It is set only if `literal` is. */
	uint16_t port;		/* It is 0 if no port was given. */
};

struct target_text {
	char text[TARGET_NAME_LIMIT + sizeof("[]:65535")];
};

/* Parses NAME, IPV4 or [IPV6], with an optional :PORT. Returns NULL, or what is wrong with it. */
const char *target_parse(const char *bytes, size_t length, struct target *target);
/* Returns the literal target for an address and a port. */
struct target target_of_address(const struct address *address, uint16_t port);
/* Returns the text that target_parse() accepts, without a port if that is 0. */
struct target_text target_format(const struct target *target);
/* Returns whether the target is "localhost" or a loopback address. */
bool target_is_loopback(const struct target *target);
/* Returns whether the target is a subdomain of `domain`, at any depth. `domain` itself is not. */
bool target_is_beneath(const struct target *target, const char *domain);
