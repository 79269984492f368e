#include "libexec/door/connection.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "libexec/door/connect.h"
#include "libexec/door/http.h"
#include "libexec/door/relay.h"
#include "libexec/door/server.h"
#include "sandbox/net/platform.h"

enum { LINGER_MS = 2000, ACCEPT_PAUSE_MS = 100 };

/* A head, and whatever arrived with it. */
struct head_buffer {
	char *bytes;
	size_t length, head;
};

struct connection {
	enum door_role role;
	int client;
	struct event event;
	int64_t deadline;
	struct head_buffer asked, answered; /* By the client, and by a chained proxy. */
	struct http_request request; /* A client of another role is taken to have sent CONNECT. */
	const struct upstream_proxy *proxy;
	struct lookup lookup;
	struct dial dial;
	bool idle;
	TAILQ_ENTRY(connection) idlers;
};

/* Visits that only wait for their client, oldest first: these make room when the door is full. */
static TAILQ_HEAD(, connection) idlers = TAILQ_HEAD_INITIALIZER(idlers);

static void set_idle(struct connection *connection, bool idle)
{
	if (connection->idle)
		TAILQ_REMOVE(&idlers, connection, idlers);
	if (idle)
		TAILQ_INSERT_TAIL(&idlers, connection, idlers);
	connection->idle = idle;
}

static void end(struct connection *connection)
{
	set_idle(connection, false);
	if (event_initialized(&connection->event))
		event_del(&connection->event);
	fd_close(&connection->client);
	fd_close(&connection->dial.fd);
	server.connections--;
	server.unflushed -= connection->role == DOOR_DIRECT;
	free(connection->asked.bytes);
	free(connection->answered.bytes);
	free(connection);
}

static void wait_for(struct connection *connection, int fd, event_callback_fn callback)
{
	server_wait(&connection->event, fd, EV_READ, clock_until(connection->deadline), callback,
		    connection);
}

/* Closing with a request's body unread would reset the connection, and lose our answer. */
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

/* The reason is in the status line too, which is all that many clients show of a failed CONNECT. */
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

/* A request that no rule could allow. */
static void reject(struct connection *connection, const char *status, const char *why)
{
	server_report(DOOR_REFUSED, connection->role, NULL, NULL, why);
	send_error(connection, status, why);
}

/* `address` is where the target led, if that is what no rule has. */
static void refuse(struct connection *connection, const struct address *address)
{
	const struct target *target = &connection->request.target;
	const struct target missing = address ? target_of_address(address, target->port) : *target;
	const struct target_text name = target_format(target), rule = allow_suggest(&missing);
	const char *why = address ? mem_printf("resolves to the %s address %s",
					       address_restriction(address), missing.host)
				  : "is not on the allow-list";

	server_report(DOOR_REFUSED, connection->role, target, address, why);
	send_error(connection, "403 Forbidden",
		   mem_printf("%s %s; to allow it, run with --allow-net %s", name.text, why,
			      rule.text));
}

static void fail(struct connection *connection, const char *status, const char *problem)
{
	const struct target_text name = target_format(&connection->request.target);
	const char *why =
		connection->proxy ? mem_printf("the chained proxy: %s", problem) : problem;

	server_report(DOOR_FAILED, connection->role, &connection->request.target, NULL, why);
	send_error(connection, status, mem_printf("cannot reach %s: %s", name.text, why));
}

enum sandbox_state { READING_MORE, READING_DONE, READING_TOO_LONG, READING_CLOSED };

static enum sandbox_state read_head(struct head_buffer *head_buffer, int fd)
{
	char chunk[HTTP_HEAD_LIMIT];
	const ssize_t count = read(fd, chunk, sizeof(chunk) - head_buffer->length);

	if (count <= 0)
		return count < 0 && errno == EAGAIN ? READING_MORE : READING_CLOSED;
	char *bytes = realloc(head_buffer->bytes, head_buffer->length + (size_t)count);

	if (!bytes)
		return READING_CLOSED;
	memcpy(bytes + head_buffer->length, chunk, (size_t)count);
	head_buffer->bytes = bytes;
	head_buffer->length += (size_t)count;
	head_buffer->head = http_head_length(bytes, head_buffer->length);
	if (head_buffer->head)
		return READING_DONE;
	return head_buffer->length == sizeof(chunk) ? READING_TOO_LONG : READING_MORE;
}

/* Appends at most `most` of the bytes that followed the head, and returns how many. */
static size_t add_rest(struct buf *out, const struct head_buffer *head_buffer, uint64_t most)
{
	const size_t rest = head_buffer->length - head_buffer->head,
		     count = rest < most ? rest : (size_t)most;

	if (count)
		buf_add(out, head_buffer->bytes + head_buffer->head, count);
	return count;
}

/*
 * A chained proxy would obey a second request that we never checked. So it is given a request only
 * if we know where that ends, and everything else goes through a tunnel to the one allowed target.
 */
static bool proxy_takes_request(const struct connection *connection)
{
	return connection->proxy && connection->request.body != HTTP_UNFRAMED;
}

static void hand_over(struct connection *connection)
{
	const struct http_request *request = &connection->request;
	const bool plain = request->kind == HTTP_PLAIN;
	struct relay_setup setup = { .single_response = plain && !request->upgrade };
	const bool inward = connection->role == DOOR_PUBLISH;
	struct relay_side *client = inward ? &setup.outside : &setup.inside;
	struct relay_side *far = inward ? &setup.inside : &setup.outside;

	if (plain)
		http_forward(request,
			     proxy_takes_request(connection) ? connection->proxy->fields : NULL,
			     &far->preamble);
	else if (connection->role == DOOR_PROXY)
		buf_puts(&client->preamble, "HTTP/1.1 200 Connection established\r\n\r\n");
	setup.outbound_limit =
		request->body - add_rest(&far->preamble, &connection->asked, request->body);
	add_rest(&client->preamble, &connection->answered, UINT64_MAX);
	client->fd = fd_take(&connection->client);
	far->fd = fd_take(&connection->dial.fd);
	relay_start(&setup);
	end(connection);
}

static void on_proxy_answer(int fd, short what, void *context)
{
	struct connection *connection = context;
	const enum sandbox_state sandbox_state = read_head(&connection->answered, fd);
	const int status =
		sandbox_state == READING_DONE
			? http_parse_status(connection->answered.bytes, connection->answered.head)
			: 0;

	(void)what;
	if (status / 100 == 2)
		hand_over(connection);
	else if (status)
		fail(connection, "502 Bad Gateway", mem_printf("it answered %d", status));
	else if (sandbox_state != READING_MORE)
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

	if (fd_write_all(connection->dial.fd, head, strlen(head)) < 0) {
		fail(connection, "502 Bad Gateway", strerror(errno));
		return;
	}
	connection->deadline = clock_ms() + CONNECTION_UPSTREAM_MS;
	wait_for(connection, connection->dial.fd, on_proxy_answer);
}

static void on_dialled(void *context)
{
	struct connection *connection = context;
	const int errnum = connection->dial.errnum;

	if (connection->dial.fd < 0)
		fail(connection, errnum == ETIMEDOUT ? "504 Gateway Timeout" : "502 Bad Gateway",
		     strerror(errnum));
	else if (connection->proxy && !proxy_takes_request(connection))
		ask_for_tunnel(connection);
	else
		hand_over(connection);
}

/* What is dialled is this very list: the name is never looked up a second time. */
static void keep_allowed(struct addresses *found, const struct target *target)
{
	size_t kept = 0;

	for (size_t i = 0; i < found->count; i++)
		if (allow_address(&server.rules, target, &found->at[i]))
			found->at[kept++] = found->at[i];
	found->count = kept;
}

static void on_looked_up(void *context)
{
	struct connection *connection = context;
	const struct target *target = &connection->request.target;
	struct addresses *found = &connection->lookup.found;

	if (!found->count) {
		fail(connection, "502 Bad Gateway", connection->lookup.problem);
		return;
	}
	if (!connection->proxy)
		keep_allowed(found, target);
	if (!found->count) {
		refuse(connection, &found->at[0]);
		return;
	}
	server_report(DOOR_ALLOWED, connection->role, target,
		      connection->proxy ? NULL : &found->at[0],
		      connection->proxy ? "through the chained proxy" : NULL);
	connection->dial = (struct dial){ .addresses = found,
					  .port = connection->lookup.target->port,
					  .inside = connection->role == DOOR_PUBLISH,
					  .done = on_dialled,
					  .context = connection };
	dial_start(&connection->dial);
}

/* The name is judged first, so that a refused one is never sent to a name server or a proxy. */
static void decide(struct connection *connection)
{
	const struct http_request *request = &connection->request;

	if (connection->role != DOOR_PUBLISH && !allow_target(&server.rules, &request->target)) {
		refuse(connection, NULL);
		return;
	}
	if (request->kind == HTTP_PLAIN_FOR_TLS) {
		fail(connection, "501 Not Implemented",
		     "the door speaks no TLS; use CONNECT for https");
		return;
	}
	connection->proxy = upstream_for(&server.upstream, &request->target,
					 request->kind == HTTP_PLAIN || request->target.port == 80);
	connection->lookup.target =
		connection->proxy ? &connection->proxy->target : &request->target;
	connection->lookup.done = on_looked_up;
	connection->lookup.context = connection;
	lookup_start(&connection->lookup);
}

static bool is_authorized(const struct http_span *given)
{
	return !server.authorization ||
	       (given->length == strlen(server.authorization) &&
		sodium_memcmp(given->at, server.authorization, given->length) == 0);
}

static void take_request(struct connection *connection)
{
	struct http_request *request = &connection->request;
	const char *problem =
		http_parse_request(connection->asked.bytes, connection->asked.head, request);

	set_idle(connection, false);
	if (problem)
		reject(connection, request->bad_host ? "403 Forbidden" : "400 Bad Request",
		       problem);
	else if (!is_authorized(&request->authorization))
		send_error(connection, "407 Proxy Authentication Required",
			   "use the name and password in the run's proxy variables");
	else
		decide(connection);
}

static void on_request(int fd, short what, void *context)
{
	struct connection *connection = context;
	const enum sandbox_state sandbox_state = read_head(&connection->asked, fd);

	(void)what;
	if (sandbox_state == READING_DONE)
		take_request(connection);
	else if (sandbox_state == READING_TOO_LONG)
		reject(connection, "431 Request Header Fields Too Large",
		       mem_printf("a request's head has at most %d bytes", HTTP_HEAD_LIMIT));
	else if (sandbox_state == READING_CLOSED)
		end(connection);
	else if (clock_ms() >= connection->deadline)
		send_error(connection, "408 Request Timeout",
			   mem_printf("no whole request came in %d s", CONNECTION_HEAD_MS / 1000));
	else
		wait_for(connection, fd, on_request);
}

static void begin(const struct connection_listener *listener, int client)
{
	struct connection *connection = server_alloc(sizeof(*connection));

	connection->role = listener->role;
	connection->client = client;
	connection->dial.fd = -1;
	connection->request =
		(struct http_request){ .target = listener->target, .body = HTTP_UNFRAMED };
	server.unflushed += connection->role == DOOR_DIRECT;
	if (++server.connections > server.connection_limit && !TAILQ_EMPTY(&idlers))
		end(TAILQ_FIRST(&idlers));
	if (server.connections > server.connection_limit) {
		const char *why = mem_printf("the door carries at most %zu connections at once",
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

	/* Out of descriptors, the listener stays readable: do not spin on it. */
	if (client >= 0)
		begin(listener, client);
	else if (errno != EAGAIN && errno != ECONNABORTED)
		server_wait(&listener->event, -1, 0, ACCEPT_PAUSE_MS, on_client, listener);
}

void connection_listen(struct connection_listener *listener)
{
	server_wait(&listener->event, listener->fd, EV_READ | EV_PERSIST, -1, on_client, listener);
}
