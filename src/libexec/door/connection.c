/*
 * Applies the allow-list to each client, in cordon-door. A connection goes through these steps:
 * read the request, check the name, resolve it, check the addresses, connect, and start a relay.
 * The request's bytes come from the agent and are untrusted.
 */
#include "libexec/door/connection.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "libexec/door/connect.h"
#include "libexec/door/http.h"
#include "libexec/door/own.h"
#include "libexec/door/relay.h"
#include "libexec/door/server.h"
#include "sandbox/net/platform.h"

enum { LINGER_MS = 2000, ACCEPT_PAUSE_MS = 100, NEWCOMER_MS = 1000 };

/*
 * Holds an HTTP head and any bytes that arrived after it. `head` is 0 until the head is complete.
 */
struct head_buffer {
	char *bytes;
	size_t length, head;
};

struct connection {
	enum door_role role;
	int client;
	struct event event;
	int64_t deadline;
	/* These hold the client's request and the upstream proxy's response. */
	struct head_buffer from_client, from_proxy;
	/* For a role other than DOOR_PROXY, this is a CONNECT to the listener's target. */
	struct http_request request;
	const struct upstream_proxy *proxy;
	struct resolve_request lookup;
	struct connector connector;
	enum own_kind own; /* It is set while the door connects to the run's own server. */
	bool idle;
	TAILQ_ENTRY(connection) idle_list;
};

/*
 * These connections are only waiting for their client, oldest first. See make_room().
 */
static TAILQ_HEAD(, connection) idle_list = TAILQ_HEAD_INITIALIZER(idle_list);

static void set_idle(struct connection *connection, bool idle)
{
	if (connection->idle)
		TAILQ_REMOVE(&idle_list, connection, idle_list);
	if (idle)
		TAILQ_INSERT_TAIL(&idle_list, connection, idle_list);
	connection->idle = idle;
}

static void end(struct connection *connection)
{
	set_idle(connection, false);
	if (event_initialized(&connection->event))
		event_del(&connection->event);
	fd_close(&connection->client);
	fd_close(&connection->connector.fd);
	server.connections--;
	server.unflushed -= connection->role == DOOR_DIRECT;
	free(connection->from_client.bytes);
	free(connection->from_proxy.bytes);
	free(connection);
}

static void wait_for(struct connection *connection, int fd, event_callback_fn callback)
{
	server_wait(&connection->event, fd, EV_READ, clock_until(connection->deadline), callback,
		    connection);
}

/*
 * Discards the client's input after an error response. Closing a socket with unread data would send
 * a reset, and the client could lose the response.
 */
static void on_linger(int fd, short what, void *context)
{
	struct connection *connection = context;
	char dropped[HTTP_HEAD_LIMIT];

	if (what & EV_READ && clock_ms() < connection->deadline &&
	    read(fd, dropped, sizeof(dropped)) > 0)
		wait_for(connection, fd, on_linger);
	else
		end(connection);
}

/*
 * Sends an HTTP error to a proxy client, and resets any other client. The reason is repeated in the
 * status line, because that is all that many clients show of a failed CONNECT.
 */
static void send_error(struct connection *connection, const char *status, const char *why)
{
	if (connection->role != DOOR_PROXY) {
		server_reset(&connection->client);
		end(connection);
		return;
	}
	const char *body = mem_printf("cordon: %s\n", why);
	const char *reply = mem_printf(
		"HTTP/1.1 %s (cordon: %s)\r\n%sContent-Type: text/plain\r\n"
		"Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
		status, why,
		strncmp(status, "407", 3) ? "" : "Proxy-Authenticate: Basic realm=\"cordon\"\r\n",
		strlen(body), body);

	(void)fd_write_all(connection->client, reply, strlen(reply));
	shutdown(connection->client, SHUT_WR);
	set_idle(connection, true);
	connection->deadline = clock_ms() + LINGER_MS;
	wait_for(connection, connection->client, on_linger);
}

/* Reports and answers a malformed request, which no rule could allow. */
static void reject(struct connection *connection, const char *status, const char *why)
{
	server_report(DOOR_REFUSED, connection->role, NULL, NULL, why);
	send_error(connection, status, why);
}

/*
 * Reports and answers a request that the allow-list forbids. It suggests a rule for the target if
 * `why` is DOOR_NOT_LISTED, and one for `address` unless that is NULL.
 */
static void refuse(struct connection *connection, const char *why, const struct address *address)
{
	const struct target *target = &connection->request.target;
	const struct target_text name = target_format(target);
	struct strv flags = { 0 };

	allow_suggest_flags(&flags, target, text_equal(why, DOOR_NOT_LISTED), address);
	server_report(DOOR_REFUSED, connection->role, target, address, why);
	send_error(connection, "403 Forbidden",
		   mem_printf("%s %s; to allow it, run with %s", name.text, why,
			      strv_join(&flags, " ")));
}

/* Reports and answers a request that was allowed but could not be carried out. */
static void fail(struct connection *connection, const char *status, const char *problem)
{
	const struct target_text name = target_format(&connection->request.target);
	const char *why =
		connection->proxy ? mem_printf("the upstream proxy: %s", problem) : problem;

	server_report(DOOR_FAILED, connection->role, &connection->request.target, NULL, why);
	send_error(connection, status, mem_printf("cannot reach %s: %s", name.text, why));
}

enum head_state { HEAD_INCOMPLETE, HEAD_COMPLETE, HEAD_TOO_LONG, HEAD_CLOSED };

static enum head_state read_head(struct head_buffer *buffer, int fd)
{
	char chunk[HTTP_HEAD_LIMIT];
	const ssize_t count = read(fd, chunk, sizeof(chunk) - buffer->length);

	if (count <= 0)
		return count < 0 && errno == EAGAIN ? HEAD_INCOMPLETE : HEAD_CLOSED;
	char *bytes = realloc(buffer->bytes, buffer->length + (size_t)count);

	if (!bytes)
		return HEAD_CLOSED;
	memcpy(bytes + buffer->length, chunk, (size_t)count);
	buffer->bytes = bytes;
	buffer->length += (size_t)count;
	buffer->head = http_head_length(bytes, buffer->length);
	if (buffer->head)
		return HEAD_COMPLETE;
	return buffer->length == sizeof(chunk) ? HEAD_TOO_LONG : HEAD_INCOMPLETE;
}

/* Appends at most `most` of the bytes that followed the head, and returns how many. */
static size_t add_rest(struct buf *out, const struct head_buffer *buffer, uint64_t most)
{
	const size_t rest = buffer->length - buffer->head,
		     count = rest < most ? rest : (size_t)most;

	if (count)
		buf_add(out, buffer->bytes + buffer->head, count);
	return count;
}

/*
 * Returns whether to send the request itself to the upstream proxy. That proxy would also obey a
 * second request, which the door never checked. So it gets a request only if the door knows where
 * the request ends. Everything else goes through a CONNECT tunnel to the one allowed target.
 */
static bool proxy_takes_request(const struct connection *connection)
{
	return connection->proxy && connection->request.body != HTTP_UNFRAMED;
}

/* Passes both sockets and any bytes already read to a relay, and frees the connection. */
static void start_relay(struct connection *connection)
{
	const struct http_request *request = &connection->request;
	const bool plain = request->kind == HTTP_PLAIN;
	struct relay_setup setup = { .role = connection->role,
				     .target = request->target,
				     .single_response = plain && !request->upgrade };
	const bool inward = connection->role == DOOR_PUBLISH;
	struct relay_side *client = inward ? &setup.outside : &setup.inside;
	struct relay_side *peer = inward ? &setup.inside : &setup.outside;

	if (plain)
		http_forward(request,
			     proxy_takes_request(connection) ? connection->proxy->fields : NULL,
			     &peer->preamble);
	else if (connection->role == DOOR_PROXY)
		buf_puts(&client->preamble, "HTTP/1.1 200 Connection established\r\n\r\n");
	setup.outbound_limit =
		request->body - add_rest(&peer->preamble, &connection->from_client, request->body);
	add_rest(&client->preamble, &connection->from_proxy, UINT64_MAX);
	client->fd = fd_take(&connection->client);
	peer->fd = fd_take(&connection->connector.fd);
	relay_start(&setup);
	end(connection);
}

static void on_proxy_answer(int fd, short what, void *context)
{
	struct connection *connection = context;
	const enum head_state state = read_head(&connection->from_proxy, fd);
	const int status = state == HEAD_COMPLETE ? http_parse_status(connection->from_proxy.bytes,
								      connection->from_proxy.head)
						  : 0;

	(void)what;
	if (status / 100 == 2)
		start_relay(connection);
	else if (status)
		fail(connection, "502 Bad Gateway", mem_printf("it answered %d", status));
	else if (state != HEAD_INCOMPLETE)
		fail(connection, "502 Bad Gateway", "it gave no HTTP answer");
	else if (clock_ms() >= connection->deadline)
		fail(connection, "504 Gateway Timeout", "it did not answer in time");
	else
		wait_for(connection, fd, on_proxy_answer);
}

static void ask_for_tunnel(struct connection *connection)
{
	const struct target_text name = target_format(&connection->request.target);
	const char *head = mem_printf("CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", name.text,
				      name.text, connection->proxy->fields);

	if (fd_write_all(connection->connector.fd, head, strlen(head)) < 0) {
		fail(connection, "502 Bad Gateway", strerror(errno));
		return;
	}
	connection->deadline = clock_ms() + CONNECTION_UPSTREAM_MS;
	wait_for(connection, connection->connector.fd, on_proxy_answer);
}

static void on_connect_done(void *context)
{
	struct connection *connection = context;
	const int errnum = connection->connector.errnum;

	if (connection->connector.fd < 0)
		fail(connection, errnum == ETIMEDOUT ? "504 Gateway Timeout" : "502 Bad Gateway",
		     strerror(errnum));
	else if (connection->proxy && !proxy_takes_request(connection))
		ask_for_tunnel(connection);
	else
		start_relay(connection);
}

/*
 * Removes the addresses that the rules forbid. The door connects to this very list and never
 * resolves the name again, so DNS rebinding cannot swap an address after the check.
 */
static void keep_allowed(struct addresses *found, const struct target *target)
{
	size_t kept = 0;

	for (size_t i = 0; i < found->count; i++)
		if (allow_address(&server.rules, target, &found->at[i]))
			found->at[kept++] = found->at[i];
	found->count = kept;
}

static void on_resolved(void *context)
{
	struct connection *connection = context;
	const struct target *target = &connection->request.target;
	struct addresses *found = &connection->lookup.found;

	if (!found->count) {
		fail(connection, "502 Bad Gateway", connection->lookup.problem);
		return;
	}
	/* With an upstream proxy, these are the proxy's own addresses, which the user chose. */
	if (!connection->proxy)
		keep_allowed(found, target);
	if (!found->count) {
		const struct address_text address = address_format(found->at);

		refuse(connection,
		       mem_printf("resolves to the %s address %s", address_restriction(found->at),
				  address.text),
		       found->at);
		return;
	}
	server_report(DOOR_ALLOWED, connection->role, target,
		      connection->proxy ? NULL : &found->at[0],
		      connection->proxy ? "through the chained proxy" : NULL);
	connection->connector = (struct connector){ .addresses = found,
						    .port = connection->lookup.target->port,
						    .inside = connection->role == DOOR_PUBLISH,
						    .done = on_connect_done,
						    .context = connection };
	connect_start(&connection->connector);
}

/* If no server of the run answers, the client may have meant the host's, which needs a rule. */
static void on_own_done(void *context)
{
	struct connection *connection = context;
	const struct address *address = connection->lookup.found.at;

	if (connection->connector.fd >= 0)
		start_relay(connection);
	else if (own_is_published(connection->connector.port))
		fail(connection, "502 Bad Gateway", strerror(connection->connector.errnum));
	else if (connection->own == OWN_MACHINE)
		refuse(connection,
		       "has no server inside the run, and the host's is not on the allow-list",
		       address);
	else
		refuse(connection, DOOR_NOT_LISTED,
		       allow_address(&server.rules, &connection->request.target, address)
			       ? NULL
			       : address);
}

/*
 * Serves a target that no rule allows, if it is the run's own server. The socket belongs to the
 * run's network namespace, so it reaches only what the client could have reached by itself.
 */
static bool connect_to_own(struct connection *connection)
{
	const struct target *target = &connection->request.target;
	struct addresses *found = &connection->lookup.found;

	if (connection->role != DOOR_PROXY || connection->request.kind == HTTP_PLAIN_FOR_TLS)
		return false;
	connection->own = own_find(target, found);
	if (connection->own == OWN_NOT)
		return false;
	const struct target first = target_of_address(found->at, target->port);

	/* A rule has given this port to a server of the host, whose names each need a rule too. */
	if (connection->own == OWN_ALIAS && allow_target(&server.rules, &first))
		return false;
	connection->connector = (struct connector){ .addresses = found,
						    .port = target->port,
						    .inside = true,
						    .done = on_own_done,
						    .context = connection };
	connect_start(&connection->connector);
	return true;
}

/*
 * Checks the name before resolving it, so that a refused name never reaches a DNS server or a
 * proxy, where it could carry data out.
 */
static void decide(struct connection *connection)
{
	const struct http_request *request = &connection->request;

	if (connection->role != DOOR_PUBLISH && !allow_target(&server.rules, &request->target)) {
		if (!connect_to_own(connection))
			refuse(connection, DOOR_NOT_LISTED, NULL);
		return;
	}
	if (request->kind == HTTP_PLAIN_FOR_TLS) {
		fail(connection, "501 Not Implemented",
		     "this proxy does not make TLS connections itself; use CONNECT for https");
		return;
	}
	connection->proxy = upstream_for(&server.upstream, &request->target,
					 request->kind == HTTP_PLAIN || request->target.port == 80);
	connection->lookup.target =
		connection->proxy ? &connection->proxy->target : &request->target;
	connection->lookup.done = on_resolved;
	connection->lookup.context = connection;
	resolve_start(&connection->lookup);
}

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
						 connection->from_client.head, request);

	set_idle(connection, false);
	if (problem)
		reject(connection, request->bad_host ? "403 Forbidden" : "400 Bad Request",
		       problem);
	else if (!is_authorized(&request->authorization))
		send_error(
			connection, "407 Proxy Authentication Required",
			"use the user name and password from the sandbox's HTTPS_PROXY variable");
	else
		decide(connection);
}

static void on_request(int fd, short what, void *context)
{
	struct connection *connection = context;
	const enum head_state state = read_head(&connection->from_client, fd);

	(void)what;
	if (state == HEAD_COMPLETE)
		handle_request(connection);
	else if (state == HEAD_TOO_LONG)
		reject(connection, "431 Request Header Fields Too Large",
		       mem_printf("the request's headers exceed the limit of %d bytes",
				  HTTP_HEAD_LIMIT));
	else if (state == HEAD_CLOSED)
		end(connection);
	else if (clock_ms() >= connection->deadline)
		send_error(connection, "408 Request Timeout",
			   mem_printf("no complete request arrived within %d s",
				      CONNECTION_HEAD_MS / 1000));
	else
		wait_for(connection, fd, on_request);
}

/*
 * Ends one connection that is probably of no use. A client that has only just connected goes last,
 * or clients that arrive together would displace each other while abandoned tunnels stayed.
 */
static void make_room(void)
{
	struct connection *oldest = TAILQ_FIRST(&idle_list);
	const bool stalled =
		oldest && clock_until(oldest->deadline) < CONNECTION_HEAD_MS - NEWCOMER_MS;

	if ((stalled || !relay_reclaim()) && oldest)
		end(oldest);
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
		send_error(connection, "503 Service Unavailable", why);
	} else if (connection->role == DOOR_PROXY) {
		set_idle(connection, true);
		connection->deadline = clock_ms() + CONNECTION_HEAD_MS;
		on_request(client, EV_READ, connection);
	} else {
		decide(connection);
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
