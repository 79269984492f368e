/* A host and port, parsed once: the same value is matched, recorded and dialled. */
#pragma once

#include <stddef.h>

#include "sandbox/net/address.h"

enum { TARGET_NAME_LIMIT = 253, TARGET_LABEL_LIMIT = 63 };

struct target {
	char host[TARGET_NAME_LIMIT + 1]; /* Lower case with no final dot, or an address's text. */
	bool literal;
	struct address address; /* If `literal`. */
	uint16_t port;		/* 0 if none was given. */
};

struct target_text {
	char text[TARGET_NAME_LIMIT + sizeof("[]:65535")];
};

/* NAME, IPV4 or [IPV6], then an optional :PORT. Returns NULL, or what is wrong with it. */
const char *target_parse(const char *bytes, size_t length, struct target *target);
struct target target_of_address(const struct address *address, uint16_t port);
struct target_text target_format(const struct target *target);
/* Whether it is "localhost" or a loopback address. */
bool target_is_loopback(const struct target *target);
/* Whether its name has `domain` as its last labels, and at least one more. */
bool target_is_beneath(const struct target *target, const char *domain);
