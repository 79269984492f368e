/* Any query's answer fits in a packet, and is not itself a query. */
#include <stdlib.h>
#include <string.h>

#include "sandbox/net/dns.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t packet[DNS_PACKET_LIMIT];
	struct dns_question question;

	if (!dns_parse(data, size, &question))
		return 0;
	memcpy(packet, data, question.length);
	if (dns_parse(packet, dns_answer(packet, &question, address_localhost), &question))
		abort();
	return 0;
}
