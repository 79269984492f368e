/* Tries each address in turn with a non-blocking connect(), in cordon-door. */
#include "libexec/door/connect.h"

#include <errno.h>
#include <netinet/tcp.h>

#include "base/fd.h"
#include "libexec/door/server.h"
#include "sandbox/net/platform.h"

/* Keeps the first error, because a later address often fails only because the host lacks IPv6. */
static void give_up_address(struct connector *connector, int errnum)
{
	if (!connector->errnum)
		connector->errnum = errnum;
	fd_close(&connector->fd);
}

static void on_connected(int fd, short what, void *context)
{
	struct connector *connector = context;
	int errnum = ETIMEDOUT;
	socklen_t size = sizeof(errnum);

	if (what & EV_WRITE)
		(void)getsockopt(fd, SOL_SOCKET, SO_ERROR, &errnum, &size);
	if (!errnum) {
		connector->done(connector->context);
		return;
	}
	give_up_address(connector, errnum);
	connect_start(connector);
}

/*
 * Starts connecting. Returns 0 if that is already done, EINPROGRESS if it is pending, or an errno.
 */
static int attempt(struct connector *connector, const struct address *address)
{
	static const int on = 1;
	union address_socket where;
	const socklen_t length = address_to_socket(address, connector->port, &where);
	const int family = where.any.sa_family;

	connector->fd =
		connector->inside ? server_socket_inside(family) : door_socket(family, SOCK_STREAM);
	if (connector->fd < 0)
		return errno;
	(void)setsockopt(connector->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	if (connect(connector->fd, &where.any, length) == 0)
		return 0;
	if (errno != EINPROGRESS)
		return errno;
	/*
	 * A loopback connection is usually complete by now. A second connect() finds that out, and
	 * saves a pass through the event loop.
	 */
	if (address_is_loopback(address)) {
		if (connect(connector->fd, &where.any, length) == 0 || errno == EISCONN)
			return 0;
		return errno == EALREADY ? EINPROGRESS : errno;
	}
	/* Tunnels have no idle timeout, so only keep-alive detects a peer that has vanished. */
	(void)setsockopt(connector->fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
	return EINPROGRESS;
}

void connect_start(struct connector *connector)
{
	connector->fd = -1;
	while (connector->tried < connector->addresses->count) {
		const int result =
			attempt(connector, &connector->addresses->at[connector->tried++]);
		const bool last = connector->tried == connector->addresses->count;

		if (result == EINPROGRESS) {
			server_wait(&connector->event, connector->fd, EV_WRITE,
				    last ? CONNECT_LAST_MS : CONNECT_ATTEMPT_MS, on_connected,
				    connector);
			return;
		}
		if (result == 0)
			break;
		give_up_address(connector, result);
	}
	connector->done(connector->context);
}
