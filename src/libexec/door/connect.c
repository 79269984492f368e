#include "libexec/door/connect.h"

#include <errno.h>
#include <netinet/tcp.h>

#include "base/fd.h"
#include "sandbox/net/platform.h"
#include "libexec/door/server.h"

/* The first address is the likeliest: a later one often fails only for want of IPv6. */
static void give_up_address(struct dial *dial, int errnum)
{
	if (!dial->errnum)
		dial->errnum = errnum;
	fd_close(&dial->fd);
}

static void on_connected(int fd, short what, void *context)
{
	struct dial *dial = context;
	int errnum = ETIMEDOUT;
	socklen_t size = sizeof(errnum);

	if (what & EV_WRITE)
		(void)getsockopt(fd, SOL_SOCKET, SO_ERROR, &errnum, &size);
	if (!errnum) {
		dial->done(dial->context);
		return;
	}
	give_up_address(dial, errnum);
	dial_start(dial);
}

/* Returns 0 if the connection is already made, and otherwise an errno. */
static int attempt(struct dial *dial, const struct address *address)
{
	static const int on = 1;
	union address_socket where;
	const socklen_t length = address_to_socket(address, dial->port, &where);
	const int family = where.any.sa_family;

	dial->fd = dial->inside ? server_socket_inside(family) : door_socket(family, SOCK_STREAM);
	if (dial->fd < 0)
		return errno;
	(void)setsockopt(dial->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	if (connect(dial->fd, &where.any, length) == 0)
		return 0;
	if (errno != EINPROGRESS)
		return errno;
	/* Loopback has usually answered by now, which saves a turn of the loop. */
	if (address_is_loopback(address)) {
		if (connect(dial->fd, &where.any, length) == 0 || errno == EISCONN)
			return 0;
		return errno == EALREADY ? EINPROGRESS : errno;
	}
	/* Tunnels have no idle limit, so only this finds a peer that has vanished. */
	(void)setsockopt(dial->fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
	return EINPROGRESS;
}

void dial_start(struct dial *dial)
{
	dial->fd = -1;
	while (dial->tried < dial->addresses->count) {
		const int result = attempt(dial, &dial->addresses->at[dial->tried++]);
		const bool last = dial->tried == dial->addresses->count;

		if (result == EINPROGRESS) {
			server_wait(&dial->event, dial->fd, EV_WRITE,
				    last ? DIAL_LAST_MS : DIAL_ATTEMPT_MS, on_connected, dial);
			return;
		}
		if (result == 0)
			break;
		give_up_address(dial, result);
	}
	dial->done(dial->context);
}
