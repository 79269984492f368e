/* Binds the door's listening sockets, in whichever process creates them. */
#include "sandbox/net/listener.h"

#include <errno.h>
#include <netinet/tcp.h>

#include "base/fd.h"
#include "sandbox/net/platform.h"

enum { BACKLOG = 4096 };

int listener_bind(int fd, int type, const struct address *address, uint16_t port)
{
	static const int on = 1;
	auto_close int owned = fd;
	union address_socket where;
	const socklen_t length = address_to_socket(address, port, &where);
	const bool stream = type == SOCK_STREAM;

	if (fd < 0)
		return -1;
	/* Accepted sockets inherit TCP_NODELAY. */
	if (stream && (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
		       setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) < 0))
		return -1;
	if (bind(fd, &where.any, length) < 0 || (stream && listen(fd, BACKLOG) < 0))
		return -1;
	return fd_take(&owned);
}

int listener_bind_whole_loopback(void)
{
	static const struct address any_v6;
	static const int off = 0;
	const struct address any_v4 = address_v4((const uint8_t[4]){ 0 });
	auto_close int fd = door_socket(AF_INET6, SOCK_STREAM);
	const bool dual = fd >= 0;

	if (!dual && errno == EAFNOSUPPORT)
		fd = door_socket(AF_INET, SOCK_STREAM);
	if (fd < 0 || socket_tie_to_loopback(fd) < 0 ||
	    (dual && setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off)) < 0))
		return -1;
	return listener_bind(fd_take(&fd), SOCK_STREAM, dual ? &any_v6 : &any_v4, 0);
}

uint16_t listener_port(int fd)
{
	union address_socket where = { 0 };
	socklen_t length = sizeof(where);

	if (getsockname(fd, &where.any, &length) < 0)
		return 0;
	return ntohs(where.any.sa_family == AF_INET ? where.v4.sin_port : where.v6.sin6_port);
}
