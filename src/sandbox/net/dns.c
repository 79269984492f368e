/* Parses the agent's untrusted DNS queries and builds the answers, in cordon-door. */
#include "sandbox/net/dns.h"

#include <string.h>

enum {
	HEADER_SIZE = 12,
	RESPONSE = 0x80, /* This flag and the next three are in the header's third byte. */
	OPCODE = 0x78,
	AUTHORITATIVE = 0x04,
	RECURSION_DESIRED = 0x01,
	/* This flag and the next code are in the header's fourth byte. */
	RECURSION_AVAILABLE = 0x80,
	NO_SUCH_NAME = 3,
	TTL_SECONDS = 10,
};

static const uint8_t type_a_class_in[] = { 0, 1, 0, 1 };

bool dns_parse(const uint8_t *packet, size_t length, struct dns_question *question)
{
	char name[TARGET_NAME_LIMIT + 1] = "";
	size_t at = HEADER_SIZE, used = 0;
	bool ambiguous = false;

	if (length < HEADER_SIZE || packet[2] & (RESPONSE | OPCODE) || packet[4] || packet[5] != 1)
		return false;
	while (at < length && packet[at]) {
		const size_t label = packet[at++];

		/* The limit on a label's length also rejects compression pointers. */
		if (label > TARGET_LABEL_LIMIT || at + label > length ||
		    used + label >= sizeof(name))
			return false;
		/* A dot inside a label would make the name read as a different one. */
		ambiguous |= memchr(packet + at, '.', label) != NULL;
		memcpy(name + used, packet + at, label);
		at += label;
		used += label;
		name[used++] = '.';
	}
	question->length = at + 1 + sizeof(type_a_class_in);
	if (question->length > length)
		return false;
	question->wants_v4 = memcmp(packet + at + 1, type_a_class_in, sizeof(type_a_class_in)) == 0;
	if (ambiguous || target_parse(name, used, &question->name) || question->name.literal)
		question->name = (struct target){ 0 };
	return true;
}

size_t dns_answer(uint8_t packet[DNS_PACKET_LIMIT], const struct dns_question *question,
		  const struct address *address)
{
	/*
	 * The record holds a pointer to the question's name, type A, class IN, the TTL and the
	 * length of the address.
	 */
	static const uint8_t record[] = {
		0xc0, HEADER_SIZE, 0, 1, 0, 1, 0, 0, 0, TTL_SECONDS, 0, 4
	};

	packet[2] = RESPONSE | AUTHORITATIVE | (packet[2] & RECURSION_DESIRED);
	packet[3] = RECURSION_AVAILABLE | (address ? 0 : NO_SUCH_NAME);
	memset(packet + 6, 0, 6);
	if (!address || !question->wants_v4)
		return question->length;
	packet[7] = 1;
	memcpy(packet + question->length, record, sizeof(record));
	memcpy(packet + question->length + sizeof(record), address->bytes + 12, 4);
	return question->length + sizeof(record) + 4;
}
