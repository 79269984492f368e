/* Just enough DNS to answer one question with one IPv4 address. All of it is pure. */
#pragma once

#include "sandbox/net/target.h"

enum { DNS_PORT = 53, DNS_PACKET_LIMIT = 512 };

struct dns_question {
	struct target name; /* With an empty host if it cannot be a host's name. */
	bool wants_v4;
	size_t length; /* Of the header and the question. */
};

/* False unless `packet` is a standard query with one question. */
bool dns_parse(const uint8_t *packet, size_t length, struct dns_question *question);
/*
 * Turns a parsed query into its answer, and returns the length. A NULL `address` says that there is
 * no such name; any question but for IPv4 gets an empty answer.
 */
size_t dns_answer(uint8_t packet[DNS_PACKET_LIMIT], const struct dns_question *question,
		  const struct address *address);
