/*
 * Accepts each client and reads its request, in cordon-door. The request's bytes come from the
 * agent and are untrusted.
 */
#include "libexec/door/connection.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>

#include "base/clock.h"
#include "libexec/door/relay.h"
#include "libexec/door/reply.h"
#include "libexec/door/route.h"
#include "sandbox/net/platform.h"

enum { ACCEPT_PAUSE_MS = 100, NEWCOMER_MS = 1000 };

/* sodium_memcmp() takes constant time, so that timing does not reveal the password. */
static bool is_authorized(const struct http_span *given)
{
	return !server.authorization ||
	       (given->length == strlen(server.authorization) &&
		sodium_memcmp(given->at, server.authorization, given->length) == 0);
}

static void handle_request(struct connection *connection)
{
	struct http_request *request = &connection->request;
	const char *problem = http_parse_request(connection->from_client.bytes,
						 connection->from_client.length, request);

	client_set_idle(connection, false);
	if (problem)
		reply_malformed(connection, request->bad_host ? "403 Forbidden" : "400 Bad Request",
				problem);
	else if (!is_authorized(&request->authorization))
		reply_error(
			connection, "407 Proxy Authentication Required",
			"use the user name and password from the sandbox's HTTPS_PROXY variable");
	else
		route_start(connection);
}

static void on_request(int fd, short what, void *context)
{
	struct connection *connection = context;
	const enum head_state state = client_read_head(&connection->from_client, fd);

	(void)what;
	if (state == HEAD_COMPLETE)
		handle_request(connection);
	else if (state == HEAD_TOO_LONG)
		reply_malformed(connection, "431 Request Header Fields Too Large",
				mem_printf("the request's headers exceed the limit of %d bytes",
					   HTTP_HEAD_LIMIT));
	else if (state == HEAD_CLOSED)
		client_end(connection);
	else if (clock_ms() >= connection->deadline)
		reply_error(connection, "408 Request Timeout",
			    mem_printf("no complete request arrived within %d s",
				       CONNECTION_HEAD_MS / 1000));
	else
		client_wait(connection, fd, on_request);
}

/*
 * Ends one connection that is probably of no use. A client that has only just connected goes last,
 * or clients that arrive together would displace each other while abandoned tunnels stayed.
 */
static void make_room(void)
{
	struct connection *oldest = client_oldest_idle();
	const bool stalled =
		oldest && clock_until(oldest->deadline) < CONNECTION_HEAD_MS - NEWCOMER_MS;

	if ((stalled || !relay_reclaim()) && oldest)
		client_end(oldest);
}

static void begin(const struct connection_listener *listener, int client)
{
	struct connection *connection = server_alloc(sizeof(*connection));

	connection->role = listener->role;
	connection->client = client;
	connection->connector.fd = -1;
	connection->request =
		(struct http_request){ .target = listener->target, .body = HTTP_UNFRAMED };
	server.unflushed += connection->role == DOOR_DIRECT;
	if (++server.connections > server.connection_limit)
		make_room();
	if (server.connections > server.connection_limit) {
		const char *why =
			mem_printf("the network proxy handles at most %zu connections at once",
				   server.connection_limit);

		server_report(DOOR_FAILED, connection->role, &listener->target, NULL, why);
		reply_error(connection, "503 Service Unavailable", why);
	} else if (connection->role == DOOR_PROXY) {
		client_set_idle(connection, true);
		connection->deadline = clock_ms() + CONNECTION_HEAD_MS;
		on_request(client, EV_READ, connection);
	} else {
		route_start(connection);
	}
}

static void on_client(int fd, short what, void *context)
{
	struct connection_listener *listener = context;

	if (what & EV_TIMEOUT) {
		connection_listen(listener);
		return;
	}
	const int client = door_accept(fd);

	/*
	 * When accept() fails for lack of descriptors, the listener stays readable. Pause it, so
	 * that the loop does not spin.
	 */
	if (client >= 0)
		begin(listener, client);
	else if (errno != EAGAIN && errno != ECONNABORTED)
		server_wait(&listener->event, -1, 0, ACCEPT_PAUSE_MS, on_client, listener);
}

void connection_listen(struct connection_listener *listener)
{
	server_wait(&listener->event, listener->fd, EV_READ | EV_PERSIST, -1, on_client, listener);
}
