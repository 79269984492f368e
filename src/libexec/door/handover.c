/* Sends both sockets of a connection to cordon-injector, in cordon-door. */
#include "libexec/door/handover.h"

#include <poll.h>
#include <string.h>

#include "base/fd.h"
#include "base/text.h"
#include "libexec/door/reply.h"
#include "sandbox/net/injector_protocol.h"

static struct {
	struct site {
		struct target target;
		bool limited;
	} * at;
	size_t count;
} sites;

int handover_add(const char *text, bool limited, struct error *err)
{
	struct site site = { .limited = limited };

	if (target_parse(text, strlen(text), &site.target))
		return error_set(err, "'%s' is not HOST:PORT", text);
	list_push(&sites, site);
	return 0;
}

static const struct site *find(const struct target *target)
{
	list_foreach(site, &sites)
		if (site->target.port == target->port &&
		    text_equal(site->target.host, target->host))
			return site;
	return NULL;
}

bool handover_takes(const struct target *target)
{
	return find(target);
}

/* "localhost" may lead to any loopback address. Two addresses of one family are two servers. */
static bool may_be_one_server(const struct target *a, const struct target *b)
{
	return a->port == b->port && target_is_loopback(a) && target_is_loopback(b) &&
	       (!a->literal || !b->literal ||
		address_is_v4(&a->address) != address_is_v4(&b->address));
}

const struct target *handover_limited_alias(const struct target *target)
{
	const struct site *own = find(target);

	list_foreach(site, &sites)
		if (site->limited && !(own && own->limited) &&
		    may_be_one_server(&site->target, target))
			return &site->target;
	return NULL;
}

/* cordon-injector never writes to this socket, so it is readable only at end of file. */
static bool injector_is_alive(void)
{
	return poll(&(struct pollfd){ DOOR_FD_INJECTOR, POLLIN, 0 }, 1, 0) <= 0;
}

/* There is no fallback to a tunnel: without cordon-injector, its hosts are closed. */
void handover_start(struct connection *connection)
{
	static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";
	const struct http_request *request = &connection->request;
	const struct fd_list fds = { { connection->client, connection->connector.fd }, 2 };
	struct injector_handover handover = { .role = (uint8_t)connection->role,
					      .port = request->target.port };
	struct buf head = { 0 }, message = { 0 };

	if (!injector_is_alive()) {
		connection->proxy = NULL;
		reply_failed(connection, "502 Bad Gateway",
			     "cordon-injector has died; restart the run");
		return;
	}
	if (request->kind == HTTP_PLAIN)
		http_forward(request, NULL, &head);
	else if (connection->role == DOOR_PROXY)
		(void)fd_write_all(connection->client, established, strlen(established));
	memcpy(handover.host, request->target.host, sizeof(handover.host));
	handover.head_length = (uint16_t)head.length;
	buf_add(&message, &handover, sizeof(handover));
	buf_add(&message, head.data, head.length);
	(void)fd_send(DOOR_FD_INJECTOR, message.data, message.length, &fds);
	client_end(connection);
}
