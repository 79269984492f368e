/* IP addresses, and which of them a name may lead to. All of it is pure. */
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

union address_socket {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* 127.0.0.1, then ::1. */
extern const struct address address_localhost[2];

/* Dotted decimal or IPv6 text, without brackets or a zone. */
bool address_parse(const char *text, struct address *address);
struct address_text address_format(const struct address *address);
struct address address_v4(const uint8_t bytes[4]);
bool address_is_v4(const struct address *address);
bool address_is_loopback(const struct address *address);
bool address_equal(const struct address *a, const struct address *b);
/* NULL for a public address; otherwise "loopback", "private", "link-local" or "reserved". */
const char *address_restriction(const struct address *address);

/* Returns the length of `socket`. */
socklen_t address_to_socket(const struct address *address, uint16_t port,
			    union address_socket *socket);
struct address address_of_socket(const union address_socket *socket);
