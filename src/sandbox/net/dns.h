/* Just enough DNS for cordon-door to answer one question with one IPv4 address. It does no I/O. */
#pragma once

#include "sandbox/net/target.h"

enum { DNS_PORT = 53, DNS_PACKET_LIMIT = 512 };

struct dns_question {
	struct target name; /* The host is empty if the query is not for a valid host name. */
	bool wants_v4;
	size_t length; /* The length of the header and the question together. */
};

/* Fills `question`. Returns false unless `packet` is a standard query with one question. */
bool dns_parse(const uint8_t *packet, size_t length, struct dns_question *question);
/*
 * Rewrites a parsed query in place as its answer, and returns the answer's length. A NULL `address`
 * gives NXDOMAIN. Otherwise, a question for anything but an A record gets an empty answer.
 */
size_t dns_answer(uint8_t packet[DNS_PACKET_LIMIT], const struct dns_question *question,
		  const struct address *address);
