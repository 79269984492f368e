#include "libexec/door/connection.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "libexec/door/connect.h"
#include "sandbox/net/platform.h"
#include "libexec/door/relay.h"
#include "libexec/door/server.h"
#include "libexec/door/http.h"

enum { LINGER_MS = 2000, ACCEPT_PAUSE_MS = 100 };

/* A head, and whatever arrived with it. */
struct inbox {
	char *bytes;
	size_t length, head;
};

struct visit {
	enum door_role role;
	int client;
	struct event event;
	int64_t deadline;
	struct inbox asked, answered; /* By the client, and by a chained proxy. */
	struct http_request request;  /* A client of another role is taken to have sent CONNECT. */
	const struct upstream_proxy *proxy;
	struct lookup lookup;
	struct dial dial;
	bool idle;
	TAILQ_ENTRY(visit) idlers;
};

/* Visits that only wait for their client, oldest first: these make room when the door is full. */
static TAILQ_HEAD(, visit) idlers = TAILQ_HEAD_INITIALIZER(idlers);

static void set_idle(struct visit *visit, bool idle)
{
	if (visit->idle)
		TAILQ_REMOVE(&idlers, visit, idlers);
	if (idle)
		TAILQ_INSERT_TAIL(&idlers, visit, idlers);
	visit->idle = idle;
}

static void end(struct visit *visit)
{
	set_idle(visit, false);
	if (event_initialized(&visit->event))
		event_del(&visit->event);
	fd_close(&visit->client);
	fd_close(&visit->dial.fd);
	server.connections--;
	server.unflushed -= visit->role == DOOR_DIRECT;
	free(visit->asked.bytes);
	free(visit->answered.bytes);
	free(visit);
}

static void wait_for(struct visit *visit, int fd, event_callback_fn callback)
{
	server_wait(&visit->event, fd, EV_READ, clock_until(visit->deadline), callback, visit);
}

/* Closing with a request's body unread would reset the connection, and lose our answer. */
static void on_linger(int fd, short what, void *context)
{
	struct visit *visit = context;
	char dropped[HTTP_HEAD_LIMIT];

	if (what & EV_READ && clock_ms() < visit->deadline &&
	    read(fd, dropped, sizeof(dropped)) > 0)
		wait_for(visit, fd, on_linger);
	else
		end(visit);
}

/* The reason is in the status line too, which is all that many clients show of a failed CONNECT. */
static void turn_away(struct visit *visit, const char *status, const char *why)
{
	if (visit->role != DOOR_PROXY) {
		server_reset(&visit->client);
		end(visit);
		return;
	}
	const char *body = mem_printf("cordon: %s\n", why);
	const char *reply = mem_printf(
		"HTTP/1.1 %s (cordon: %s)\r\n%sContent-Type: text/plain\r\n"
		"Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
		status, why,
		strncmp(status, "407", 3) ? "" : "Proxy-Authenticate: Basic realm=\"cordon\"\r\n",
		strlen(body), body);

	(void)fd_write_all(visit->client, reply, strlen(reply));
	shutdown(visit->client, SHUT_WR);
	set_idle(visit, true);
	visit->deadline = clock_ms() + LINGER_MS;
	wait_for(visit, visit->client, on_linger);
}

/* A request that no rule could allow. */
static void reject(struct visit *visit, const char *status, const char *why)
{
	server_report(DOOR_REFUSED, visit->role, NULL, NULL, why);
	turn_away(visit, status, why);
}

/* `address` is where the target led, if that is what no rule has. */
static void refuse(struct visit *visit, const struct address *address)
{
	const struct target *target = &visit->request.target;
	const struct target missing = address ? target_of_address(address, target->port) : *target;
	const struct target_text name = target_format(target), rule = allow_suggest(&missing);
	const char *why = address ? mem_printf("resolves to the %s address %s",
					       address_restriction(address), missing.host)
				  : "is not on the allow-list";

	server_report(DOOR_REFUSED, visit->role, target, address, why);
	turn_away(visit, "403 Forbidden",
		  mem_printf("%s %s; to allow it, run with --allow-net %s", name.text, why,
			     rule.text));
}

static void fail(struct visit *visit, const char *status, const char *problem)
{
	const struct target_text name = target_format(&visit->request.target);
	const char *why = visit->proxy ? mem_printf("the chained proxy: %s", problem) : problem;

	server_report(DOOR_FAILED, visit->role, &visit->request.target, NULL, why);
	turn_away(visit, status, mem_printf("cannot reach %s: %s", name.text, why));
}

enum reading { READING_MORE, READING_DONE, READING_TOO_LONG, READING_CLOSED };

static enum reading read_head(struct inbox *inbox, int fd)
{
	char chunk[HTTP_HEAD_LIMIT];
	const ssize_t count = read(fd, chunk, sizeof(chunk) - inbox->length);

	if (count <= 0)
		return count < 0 && errno == EAGAIN ? READING_MORE : READING_CLOSED;
	char *bytes = realloc(inbox->bytes, inbox->length + (size_t)count);

	if (!bytes)
		return READING_CLOSED;
	memcpy(bytes + inbox->length, chunk, (size_t)count);
	inbox->bytes = bytes;
	inbox->length += (size_t)count;
	inbox->head = http_head_length(bytes, inbox->length);
	if (inbox->head)
		return READING_DONE;
	return inbox->length == sizeof(chunk) ? READING_TOO_LONG : READING_MORE;
}

/* Appends at most `most` of the bytes that followed the head, and returns how many. */
static size_t add_rest(struct buf *out, const struct inbox *inbox, uint64_t most)
{
	const size_t rest = inbox->length - inbox->head, count = rest < most ? rest : (size_t)most;

	if (count)
		buf_add(out, inbox->bytes + inbox->head, count);
	return count;
}

/*
 * A chained proxy would obey a second request that we never checked. So it is given a request only
 * if we know where that ends, and everything else goes through a tunnel to the one allowed target.
 */
static bool proxy_takes_request(const struct visit *visit)
{
	return visit->proxy && visit->request.body != HTTP_UNFRAMED;
}

static void hand_over(struct visit *visit)
{
	const struct http_request *request = &visit->request;
	const bool plain = request->kind == HTTP_PLAIN;
	struct relay_setup setup = { .single_response = plain && !request->upgrade };
	const bool inward = visit->role == DOOR_PUBLISH;
	struct relay_side *client = inward ? &setup.outside : &setup.inside;
	struct relay_side *far = inward ? &setup.inside : &setup.outside;

	if (plain)
		http_forward(request, proxy_takes_request(visit) ? visit->proxy->fields : NULL,
			     &far->lead);
	else if (visit->role == DOOR_PROXY)
		buf_puts(&client->lead, "HTTP/1.1 200 Connection established\r\n\r\n");
	setup.outbound_limit = request->body - add_rest(&far->lead, &visit->asked, request->body);
	add_rest(&client->lead, &visit->answered, UINT64_MAX);
	client->fd = fd_take(&visit->client);
	far->fd = fd_take(&visit->dial.fd);
	relay_start(&setup);
	end(visit);
}

static void on_proxy_answer(int fd, short what, void *context)
{
	struct visit *visit = context;
	const enum reading reading = read_head(&visit->answered, fd);
	const int status = reading == READING_DONE
				   ? http_parse_status(visit->answered.bytes, visit->answered.head)
				   : 0;

	(void)what;
	if (status / 100 == 2)
		hand_over(visit);
	else if (status)
		fail(visit, "502 Bad Gateway", mem_printf("it answered %d", status));
	else if (reading != READING_MORE)
		fail(visit, "502 Bad Gateway", "it gave no HTTP answer");
	else if (clock_ms() >= visit->deadline)
		fail(visit, "504 Gateway Timeout", "it did not answer in time");
	else
		wait_for(visit, fd, on_proxy_answer);
}

static void ask_for_tunnel(struct visit *visit)
{
	const struct target_text name = target_format(&visit->request.target);
	const char *head = mem_printf("CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", name.text,
				      name.text, visit->proxy->fields);

	if (fd_write_all(visit->dial.fd, head, strlen(head)) < 0) {
		fail(visit, "502 Bad Gateway", strerror(errno));
		return;
	}
	visit->deadline = clock_ms() + VISIT_UPSTREAM_MS;
	wait_for(visit, visit->dial.fd, on_proxy_answer);
}

static void on_dialled(void *context)
{
	struct visit *visit = context;
	const int errnum = visit->dial.errnum;

	if (visit->dial.fd < 0)
		fail(visit, errnum == ETIMEDOUT ? "504 Gateway Timeout" : "502 Bad Gateway",
		     strerror(errnum));
	else if (visit->proxy && !proxy_takes_request(visit))
		ask_for_tunnel(visit);
	else
		hand_over(visit);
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
	struct visit *visit = context;
	const struct target *target = &visit->request.target;
	struct addresses *found = &visit->lookup.found;

	if (!found->count) {
		fail(visit, "502 Bad Gateway", visit->lookup.problem);
		return;
	}
	if (!visit->proxy)
		keep_allowed(found, target);
	if (!found->count) {
		refuse(visit, &found->at[0]);
		return;
	}
	server_report(DOOR_ALLOWED, visit->role, target, visit->proxy ? NULL : &found->at[0],
		      visit->proxy ? "through the chained proxy" : NULL);
	visit->dial = (struct dial){ .addresses = found,
				     .port = visit->lookup.target->port,
				     .inside = visit->role == DOOR_PUBLISH,
				     .done = on_dialled,
				     .context = visit };
	dial_start(&visit->dial);
}

/* The name is judged first, so that a refused one is never sent to a name server or a proxy. */
static void decide(struct visit *visit)
{
	const struct http_request *request = &visit->request;

	if (visit->role != DOOR_PUBLISH && !allow_target(&server.rules, &request->target)) {
		refuse(visit, NULL);
		return;
	}
	if (request->kind == HTTP_PLAIN_FOR_TLS) {
		fail(visit, "501 Not Implemented", "the door speaks no TLS; use CONNECT for https");
		return;
	}
	visit->proxy = upstream_for(&server.upstream, &request->target,
				    request->kind == HTTP_PLAIN || request->target.port == 80);
	visit->lookup.target = visit->proxy ? &visit->proxy->target : &request->target;
	visit->lookup.done = on_looked_up;
	visit->lookup.context = visit;
	lookup_start(&visit->lookup);
}

static bool is_authorized(const struct http_span *given)
{
	return !server.authorization ||
	       (given->length == strlen(server.authorization) &&
		sodium_memcmp(given->at, server.authorization, given->length) == 0);
}

static void take_request(struct visit *visit)
{
	struct http_request *request = &visit->request;
	const char *problem = http_parse_request(visit->asked.bytes, visit->asked.head, request);

	set_idle(visit, false);
	if (problem)
		reject(visit, request->bad_host ? "403 Forbidden" : "400 Bad Request", problem);
	else if (!is_authorized(&request->authorization))
		turn_away(visit, "407 Proxy Authentication Required",
			  "use the name and password in the run's proxy variables");
	else
		decide(visit);
}

static void on_request(int fd, short what, void *context)
{
	struct visit *visit = context;
	const enum reading reading = read_head(&visit->asked, fd);

	(void)what;
	if (reading == READING_DONE)
		take_request(visit);
	else if (reading == READING_TOO_LONG)
		reject(visit, "431 Request Header Fields Too Large",
		       mem_printf("a request's head has at most %d bytes", HTTP_HEAD_LIMIT));
	else if (reading == READING_CLOSED)
		end(visit);
	else if (clock_ms() >= visit->deadline)
		turn_away(visit, "408 Request Timeout",
			  mem_printf("no whole request came in %d s", VISIT_HEAD_MS / 1000));
	else
		wait_for(visit, fd, on_request);
}

static void begin(const struct visit_listener *listener, int client)
{
	struct visit *visit = server_alloc(sizeof(*visit));

	visit->role = listener->role;
	visit->client = client;
	visit->dial.fd = -1;
	visit->request = (struct http_request){ .target = listener->target, .body = HTTP_UNFRAMED };
	server.unflushed += visit->role == DOOR_DIRECT;
	if (++server.connections > server.connection_limit && !TAILQ_EMPTY(&idlers))
		end(TAILQ_FIRST(&idlers));
	if (server.connections > server.connection_limit) {
		const char *why = mem_printf("the door carries at most %zu connections at once",
					     server.connection_limit);

		server_report(DOOR_FAILED, visit->role, &listener->target, NULL, why);
		turn_away(visit, "503 Service Unavailable", why);
	} else if (visit->role == DOOR_PROXY) {
		set_idle(visit, true);
		visit->deadline = clock_ms() + VISIT_HEAD_MS;
		on_request(client, EV_READ, visit);
	} else {
		decide(visit);
	}
}

static void on_client(int fd, short what, void *context)
{
	struct visit_listener *listener = context;

	if (what & EV_TIMEOUT) {
		visit_listen(listener);
		return;
	}
	const int client = door_accept(fd);

	/* Out of descriptors, the listener stays readable: do not spin on it. */
	if (client >= 0)
		begin(listener, client);
	else if (errno != EAGAIN && errno != ECONNABORTED)
		server_wait(&listener->event, -1, 0, ACCEPT_PAUSE_MS, on_client, listener);
}

void visit_listen(struct visit_listener *listener)
{
	server_wait(&listener->event, listener->fd, EV_READ | EV_PERSIST, -1, on_client, listener);
}
