/*
 * Applies the allow-list to each request, in cordon-door. The steps are: check the name, resolve
 * it, check the addresses, connect, and start a relay or hand over. The request comes from the
 * agent and is untrusted.
 */
#include "libexec/door/route.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/fd.h"
#include "libexec/door/connection.h"
#include "libexec/door/handover.h"
#include "libexec/door/relay.h"
#include "libexec/door/reply.h"

/*
 * Returns whether to send the request itself to the upstream proxy. That proxy would also obey a
 * second request, which the door never checked. So it gets a request only if the door knows where
 * the request ends. Everything else goes through a CONNECT tunnel to the one allowed target.
 */
static bool proxy_takes_request(const struct connection *connection)
{
	return connection->proxy && connection->request.body != HTTP_UNFRAMED &&
	       !handover_takes(&connection->request.target);
}

/* Passes both sockets to a relay, and frees the connection. */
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
	setup.outbound_limit = request->body;
	client->fd = fd_take(&connection->client);
	peer->fd = fd_take(&connection->connector.fd);
	relay_start(&setup);
	client_end(connection);
}

static void pass_on(struct connection *connection)
{
	if (connection->role != DOOR_PUBLISH && handover_takes(&connection->request.target))
		handover_start(connection);
	else
		start_relay(connection);
}

static void on_proxy_answer(int fd, short what, void *context)
{
	struct connection *connection = context;
	const enum head_state state = client_read_head(&connection->from_proxy, fd);
	const int status = state == HEAD_COMPLETE ? http_parse_status(connection->from_proxy.bytes,
								      connection->from_proxy.length)
						  : 0;

	(void)what;
	if (status / 100 == 2)
		pass_on(connection);
	else if (status)
		reply_failed(connection, "502 Bad Gateway", mem_printf("it answered %d", status));
	else if (state != HEAD_INCOMPLETE)
		reply_failed(connection, "502 Bad Gateway", "it gave no HTTP answer");
	else if (clock_ms() >= connection->deadline)
		reply_failed(connection, "504 Gateway Timeout", "it did not answer in time");
	else
		client_wait(connection, fd, on_proxy_answer);
}

static void ask_for_tunnel(struct connection *connection)
{
	const struct target_text name = target_format(&connection->request.target);
	const char *head = mem_printf("CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", name.text,
				      name.text, connection->proxy->fields);

	if (fd_write_all(connection->connector.fd, head, strlen(head)) < 0) {
		reply_failed(connection, "502 Bad Gateway", strerror(errno));
		return;
	}
	connection->deadline = clock_ms() + CONNECTION_UPSTREAM_MS;
	client_wait(connection, connection->connector.fd, on_proxy_answer);
}

static void on_connect_done(void *context)
{
	struct connection *connection = context;
	const int errnum = connection->connector.errnum;

	if (connection->connector.fd < 0)
		reply_failed(connection,
			     errnum == ETIMEDOUT ? "504 Gateway Timeout" : "502 Bad Gateway",
			     strerror(errnum));
	else if (connection->proxy && !proxy_takes_request(connection))
		ask_for_tunnel(connection);
	else
		pass_on(connection);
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
		reply_failed(connection, "502 Bad Gateway", connection->lookup.problem);
		return;
	}
	/* With an upstream proxy, these are the proxy's own addresses, which the user chose. */
	if (!connection->proxy)
		keep_allowed(found, target);
	if (!found->count) {
		const struct address_text address = address_format(found->at);

		reply_refused(connection,
			      mem_printf("resolves to the %s address %s",
					 address_restriction(found->at), address.text),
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
		reply_failed(connection, "502 Bad Gateway", strerror(connection->connector.errnum));
	else if (connection->own == OWN_MACHINE)
		reply_refused(
			connection,
			"has no server inside the run, and the host's is not on the allow-list",
			address);
	else
		reply_refused(connection, DOOR_NOT_LISTED,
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
	const enum own_kind own = own_find(target, found);

	if (own == OWN_NOT)
		return false;
	const struct target first = target_of_address(found->at, target->port);

	/* A rule has given this port to a server of the host, whose names each need a rule too. */
	if (own == OWN_ALIAS && allow_target(&server.rules, &first))
		return false;
	connection->own = own;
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
void route_start(struct connection *connection)
{
	const struct http_request *request = &connection->request;

	if (connection->role != DOOR_PUBLISH && !allow_target(&server.rules, &request->target)) {
		if (!connect_to_own(connection))
			reply_refused(connection, DOOR_NOT_LISTED, NULL);
		return;
	}
	const struct target *limited = handover_limited_alias(&request->target);

	if (limited && connection->role != DOOR_PUBLISH) {
		reply_failed(connection, "403 Forbidden",
			     mem_printf("--allow-http limits this port, so use the name %s",
					limited->host));
		return;
	}
	if (request->kind == HTTP_PLAIN_FOR_TLS) {
		reply_failed(
			connection, "501 Not Implemented",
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
