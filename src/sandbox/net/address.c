/* Holds the tables of non-public address ranges, for the supervisor and cordon-door. */
#include "sandbox/net/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/macro.h"
#include "base/number.h"

enum { V4_OFFSET = 12 };

const struct address address_localhost[2] = {
	{ { [10] = 0xff, 0xff, 127, 0, 0, 1 } },
	{ { [15] = 1 } },
};

struct range {
	uint8_t prefix[16];
	unsigned bits;
	const char *restriction;
};

/* In both tables the first match wins, and the last row matches everything. */
static const struct range v4_ranges[] = {
	{ { 0 }, 8, "reserved" }, /* Connecting to 0.0.0.0 reaches loopback. */
	{ { 10 }, 8, "private" },
	{ { 100, 100, 100, 200 }, 32, "link-local" }, /* This is Alibaba's metadata service. */
	{ { 100, 64 }, 10, "private" },
	{ { 127 }, 8, "loopback" },
	{ { 168, 63, 129, 16 }, 32, "link-local" }, /* This is Azure's platform service. */
	{ { 169, 254 }, 16, "link-local" },
	{ { 172, 16 }, 12, "private" },
	{ { 192, 0, 0 }, 24, "reserved" },
	{ { 192, 0, 2 }, 24, "reserved" },
	{ { 192, 88, 99 }, 24, "reserved" },
	{ { 192, 168 }, 16, "private" },
	{ { 198, 18 }, 15, "reserved" },
	{ { 198, 51, 100 }, 24, "reserved" },
	{ { 203, 0, 113 }, 24, "reserved" },
	{ { 224 }, 3, "reserved" }, /* This covers multicast, class E and broadcast. */
	{ { 0 }, 0, NULL },
};

static const struct range v6_ranges[] = {
	{ { [15] = 1 }, 128, "loopback" },
	{ { 0xfd, 0x00, 0x0e, 0xc2 }, 32, "link-local" }, /* These are AWS's metadata services. */
	{ { 0xfc }, 7, "private" },
	{ { 0xfe, 0x80 }, 10, "link-local" },
	{ { 0xfe, 0xc0 }, 10, "private" },
	{ { 0x20, 0x01 }, 23, "reserved" }, /* These are protocol assignments, such as Teredo. */
	{ { 0x20, 0x01, 0x0d, 0xb8 }, 32, "reserved" },
	{ { 0x3f, 0xff }, 20, "reserved" },
	{ { 0x20 }, 3, NULL },
	{ { 0 }, 0, "reserved" },
};

/*
 * These IPv6 prefixes embed an IPv4 address in the four bytes that follow them. Such an address is
 * judged by the IPv4 table, so that an IPv6 spelling cannot reach a private IPv4 host.
 */
static const struct range v4_embeddings[] = {
	{ { [10] = 0xff, 0xff }, 96, NULL },
	{ { 0x00, 0x64, 0xff, 0x9b }, 96, NULL }, /* NAT64. */
	{ { 0x20, 0x02 }, 16, NULL },		  /* 6to4. */
};

static bool within(const uint8_t *bytes, const struct range *range)
{
	const unsigned whole = range->bits / 8, rest = range->bits % 8;

	return memcmp(bytes, range->prefix, whole) == 0 &&
	       (!rest || (bytes[whole] ^ range->prefix[whole]) >> (8 - rest) == 0);
}

static const char *look_up(const uint8_t *bytes, const struct range *range)
{
	while (!within(bytes, range))
		range++;
	return range->restriction;
}

const char *address_restriction(const struct address *address)
{
	for (size_t i = 0; i < COUNT(v4_embeddings); i++)
		if (within(address->bytes, &v4_embeddings[i]))
			return look_up(address->bytes + v4_embeddings[i].bits / 8, v4_ranges);
	return look_up(address->bytes, v6_ranges);
}

struct address address_v4(const uint8_t bytes[4])
{
	struct address address = address_localhost[0];

	memcpy(address.bytes + V4_OFFSET, bytes, 4);
	return address;
}

bool address_parse(const char *text, struct address *address)
{
	*address = address_localhost[0];
	return inet_pton(AF_INET, text, address->bytes + V4_OFFSET) == 1 ||
	       (!strchr(text, '%') && inet_pton(AF_INET6, text, address->bytes) == 1);
}

struct address_text address_format(const struct address *address)
{
	struct address_text out = { "" };

	if (address_is_v4(address))
		inet_ntop(AF_INET, address->bytes + V4_OFFSET, out.text, sizeof(out.text));
	else
		inet_ntop(AF_INET6, address->bytes, out.text, sizeof(out.text));
	return out;
}

bool address_is_v4(const struct address *address)
{
	return within(address->bytes, &v4_embeddings[0]);
}

bool address_is_loopback(const struct address *address)
{
	return address_is_v4(address) ? address->bytes[V4_OFFSET] == 127
				      : address_equal(address, &address_localhost[1]);
}

struct address address_destination(const struct address *address)
{
	static const struct address unspecified[] = { { { [10] = 0xff, 0xff } }, { { 0 } } };

	for (size_t i = 0; i < COUNT(unspecified); i++)
		if (address_equal(address, &unspecified[i]))
			return address_localhost[i];
	return *address;
}

bool address_equal(const struct address *a, const struct address *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

bool address_range_parse(const char *text, struct address_range *range)
{
	const size_t length = strcspn(text, "/");
	struct address_text base = { "" };

	if (length >= sizeof(base.text))
		return false;
	memcpy(base.text, text, length);
	const int64_t width = strchr(base.text, ':') ? 128 : 32;
	int64_t bits = width;

	if (text[length] && !number_parse(text + length + 1, 0, width, &bits))
		return false;
	range->bits = (unsigned)(128 - width + bits);
	return address_parse(base.text, &range->base);
}

struct address address_range_first(const struct address_range *range)
{
	struct address first = range->base;

	for (unsigned bit = range->bits; bit < 128; bit++)
		first.bytes[bit / 8] &= (uint8_t) ~(0x80 >> bit % 8);
	return first;
}

bool address_range_has(const struct address_range *range, const struct address *address)
{
	struct range prefix = { .bits = range->bits };

	memcpy(prefix.prefix, range->base.bytes, sizeof(prefix.prefix));
	return address_is_v4(&range->base) == address_is_v4(address) &&
	       within(address->bytes, &prefix);
}

socklen_t address_to_socket(const struct address *address, uint16_t port,
			    union address_socket *socket)
{
	memset(socket, 0, sizeof(*socket));
	if (address_is_v4(address)) {
		socket->v4.sin_family = AF_INET;
		socket->v4.sin_port = htons(port);
		memcpy(&socket->v4.sin_addr, address->bytes + V4_OFFSET, 4);
		return sizeof(socket->v4);
	}
	socket->v6.sin6_family = AF_INET6;
	socket->v6.sin6_port = htons(port);
	memcpy(&socket->v6.sin6_addr, address->bytes, sizeof(address->bytes));
	return sizeof(socket->v6);
}

struct address address_of_socket(const union address_socket *socket)
{
	struct address address;

	if (socket->any.sa_family == AF_INET)
		return address_v4((const uint8_t *)&socket->v4.sin_addr);
	memcpy(address.bytes, &socket->v6.sin6_addr, sizeof(address.bytes));
	return address;
}
