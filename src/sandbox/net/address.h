/*
 * IP addresses, and the test of whether one is public. The supervisor and cordon-door both use
 * these functions, which do no I/O.
 */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

/* IPv4 is held as ::ffff:a.b.c.d, so the two spellings of one address are equal. */
struct address {
	uint8_t bytes[16];
};

struct address_text {
	char text[INET6_ADDRSTRLEN];
};

/* The addresses that share their first `bits` with `base`. For IPv4, `bits` is from 96 to 128. */
struct address_range {
	struct address base;
	unsigned bits;
};

union address_socket {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* The two addresses of localhost are 127.0.0.1 and ::1, in that order. */
extern const struct address address_localhost[2];

/* Parses dotted decimal or IPv6 text, without brackets or a zone. Returns whether it is valid. */
bool address_parse(const char *text, struct address *address);
/* Returns the address as text, in dotted decimal if it is IPv4. */
struct address_text address_format(const struct address *address);
/* Returns the IPv4 address whose bytes, in network order, are `bytes`. */
struct address address_v4(const uint8_t bytes[4]);
/* These three test for IPv4, for loopback (127.0.0.0/8 or ::1) and for equality. */
bool address_is_v4(const struct address *address);
bool address_is_loopback(const struct address *address);
bool address_equal(const struct address *a, const struct address *b);
/* Returns where a connection to `address` arrives: loopback for 0.0.0.0 and ::, or else itself. */
struct address address_destination(const struct address *address);
/* Returns NULL for a public address, or else "loopback", "private", "link-local" or "reserved". */
const char *address_restriction(const struct address *address);
/* Parses ADDRESS/BITS, or a single ADDRESS. Returns whether it is valid. */
bool address_range_parse(const char *text, struct address_range *range);
/* Returns the range's lowest address. */
struct address address_range_first(const struct address_range *range);
/* Whether the range holds `address`. An IPv6 range holds no IPv4 address. */
bool address_range_has(const struct address_range *range, const struct address *address);

/* Fills `socket` for bind() or connect(), and returns the length to pass with it. */
socklen_t address_to_socket(const struct address *address, uint16_t port,
			    union address_socket *socket);
/* Returns the address in an AF_INET or AF_INET6 `socket`. */
struct address address_of_socket(const union address_socket *socket);
