/*
 * Joins a client and a server through an exchange, in cordon-injector. This file does the TLS
 * handshakes, the flow control and the closing, and reads no HTTP.
 */
#include "libexec/injector/session.h"

#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "libexec/injector/exchange.h"
#include "libexec/injector/tls.h"

enum {
	/* A side is not read while this much waits in a buffer that its bytes would go to. */
	BUFFER_LIMIT = 4 * EXCHANGE_HEAD_LIMIT,
	LINGER_MS = 2000,
	TLS_HANDSHAKE_RECORD = 22,
};

struct side {
	struct session *session;
	int fd;
	struct bufferevent *stream; /* NULL until the client's first byte has arrived. */
	bool ready;		    /* The handshake is done, or there is none. */
	bool ended;		    /* Nothing more can be read from it. */
	bool shut;		    /* Nothing more can be written to it. */
	uint64_t read, written;	    /* The bytes not yet reported, without TLS's own. */
};

struct session {
	struct side client, server;
	struct exchange exchange;
	struct event *timer;
	char *failure; /* Why the server's handshake failed. */
	bool ending;
	uint8_t role;
	LIST_ENTRY(session) link;
};

static LIST_HEAD(, session) sessions = LIST_HEAD_INITIALIZER(sessions);
static size_t count;

size_t session_count(void)
{
	return count;
}

static void report_failure(const struct session *session, const char *why)
{
	if (why)
		policy_report(INJECTOR_FAILED,
			      &(struct report_subject){ session->exchange.request.site }, NULL,
			      why);
}

static void report_traffic(struct session *session)
{
	const struct target *site = session->exchange.request.site;
	struct injector_report report = { .event = INJECTOR_TRAFFIC,
					  .role = session->role,
					  .port = site->port,
					  .sent = session->server.written,
					  .received = session->server.read };

	memcpy(report.host, site->host, sizeof(report.host));
	if (report.sent || report.received)
		policy.report(&report);
	session->server.written = session->server.read = 0;
}

static void close_side(struct side *side)
{
	if (side->stream)
		bufferevent_free(side->stream);
	else
		close(side->fd);
}

static void end(struct session *session)
{
	report_traffic(session);
	close_side(&session->client);
	close_side(&session->server);
	exchange_free(&session->exchange);
	event_free(session->timer);
	LIST_REMOVE(session, link);
	count--;
	free(session->failure);
	free(session);
}

static void end_within(struct session *session, int milliseconds)
{
	event_add(session->timer, &(struct timeval){ .tv_sec = milliseconds / 1000 });
}

static size_t unread(const struct side *side)
{
	return evbuffer_get_length(bufferevent_get_input(side->stream));
}

static size_t unwritten(const struct side *side)
{
	return evbuffer_get_length(bufferevent_get_output(side->stream));
}

static void discard(struct evbuffer *buffer)
{
	evbuffer_drain(buffer, evbuffer_get_length(buffer));
}

/* Ends the stream to this side, once all that waits for it has been written. */
static void shut(struct side *side)
{
	SSL *ssl = bufferevent_openssl_get_ssl(side->stream);

	if (side->shut || unwritten(side))
		return;
	if (ssl && side->ready)
		SSL_shutdown(ssl);
	ERR_clear_error();
	shutdown(side->fd, SHUT_WR);
	side->shut = true;
}

static void set_reading(struct side *side, bool wanted)
{
	const bool reading = bufferevent_get_enabled(side->stream) & EV_READ;

	if (side->ready && !side->ended && wanted != reading)
		(wanted ? bufferevent_enable : bufferevent_disable)(side->stream, EV_READ);
}

/*
 * Delivers the last response. The client's socket is then read for a while longer, because closing
 * it with unread data would send a reset, and the client could lose that response.
 */
static void wind_up(struct session *session)
{
	struct side *client = &session->client;

	if (!session->ending)
		end_within(session, SESSION_END_MS);
	session->ending = true;
	discard(session->exchange.from_client);
	set_reading(client, true);
	set_reading(&session->server, false);
	shut(&session->server);
	if (!client->shut && !unwritten(client))
		end_within(session, LINGER_MS);
	shut(client);
	if (client->shut && client->ended && session->server.shut)
		end(session);
}

/* A client's end of stream is passed on, since only the server can tell what it means. */
static void converse(struct session *session)
{
	struct side *client = &session->client, *server = &session->server;
	struct exchange *exchange = &session->exchange;

	exchange->server_ended = server->ended;
	if (unwritten(client) < BUFFER_LIMIT || exchange->stage != EXCHANGE_IDLE)
		exchange_advance(exchange);
	if (server->shut) {
		/* libevent freezes a plain socket's output, so that only it can empty that. */
		evbuffer_unfreeze(exchange->to_server, 1);
		discard(exchange->to_server);
	}
	if (client->ended && exchange->stage == EXCHANGE_IDLE && unwritten(client) < BUFFER_LIMIT)
		exchange->stage = EXCHANGE_OVER;
	if (exchange->stage == EXCHANGE_OVER) {
		wind_up(session);
		return;
	}
	if (client->ended && exchange->stage != EXCHANGE_IDLE && !exchange_has_unsent(exchange)) {
		shut(server);
		end_within(session, SESSION_END_MS);
	}
	set_reading(client, unread(client) < BUFFER_LIMIT && unwritten(server) < BUFFER_LIMIT);
	set_reading(server, unread(server) < BUFFER_LIMIT && unwritten(client) < BUFFER_LIMIT);
}

/* No request is even read until the server has proved its name, or has failed to. */
static void advance(struct session *session)
{
	if (session->client.ready && (session->server.ready || session->failure))
		converse(session);
	else if (session->client.stream)
		set_reading(&session->client, unread(&session->client) < BUFFER_LIMIT);
}

static void on_progress(struct bufferevent *stream, void *context)
{
	const struct side *side = context;

	(void)stream;
	advance(side->session);
}

static void server_failed(struct session *session, const char *why)
{
	report_failure(session, why);
	session->failure = must(strdup(why));
	session->exchange.server_failure = session->failure;
	session->server.ended = session->server.shut = true;
}

/* Returns the first of the stream's errors that is OpenSSL's own, or 0. */
static unsigned long tls_error(struct bufferevent *stream)
{
	unsigned long first = 0;

	for (unsigned long code; (code = bufferevent_get_openssl_error(stream));)
		if (ERR_GET_LIB(code) == ERR_LIB_SSL)
			first = code;
	return first;
}

static void on_event(struct bufferevent *stream, short what, void *context)
{
	struct side *side = context;
	struct session *session = side->session;
	const bool is_client = side == &session->client;

	if (what & BEV_EVENT_CONNECTED) {
		side->ready = true;
		if (session->client.ready && session->server.ready)
			event_del(session->timer);
	} else if (is_client && (!side->ready || what & (BEV_EVENT_ERROR | BEV_EVENT_WRITING))) {
		report_failure(session, side->ready ? NULL : tls_client_failure(tls_error(stream)));
		end(session);
		return;
	} else if (!side->ready) {
		server_failed(session, tls_server_failure(bufferevent_openssl_get_ssl(stream),
							  tls_error(stream)));
	} else if (what & BEV_EVENT_WRITING) {
		/* A server that stopped reading may have answered first, so it is still read. */
		side->shut = true;
		bufferevent_disable(stream, EV_READ | EV_WRITE);
	} else {
		side->ended = true;
		side->shut |= what & BEV_EVENT_ERROR;
		/* At the end of a TLS stream, libevent stops writing too. */
		if (!side->shut)
			bufferevent_enable(stream, EV_WRITE);
	}
	advance(session);
}

static void count_read(struct evbuffer *buffer, const struct evbuffer_cb_info *change,
		       void *context)
{
	(void)buffer;
	((struct side *)context)->read += change->n_added;
}

static void count_written(struct evbuffer *buffer, const struct evbuffer_cb_info *change,
			  void *context)
{
	(void)buffer;
	((struct side *)context)->written += change->n_added;
}

static void open_side(struct side *side, SSL *ssl, enum bufferevent_ssl_state role)
{
	struct event_base *base = event_get_base(side->session->timer);
	const int options = BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS;

	(void)setsockopt(side->fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	side->stream = must(ssl ? bufferevent_openssl_socket_new(base, side->fd, ssl, role, options)
				: bufferevent_socket_new(base, side->fd, options));
	side->ready = !ssl;
	bufferevent_setcb(side->stream, on_progress, on_progress, on_event, side);
	bufferevent_enable(side->stream, EV_READ | EV_WRITE);
}

static void open_streams(struct session *session, bool tls, struct http_span head)
{
	struct exchange *exchange = &session->exchange;
	const struct target *site = exchange->request.site;

	open_side(&session->client, tls ? tls_for_client(site) : NULL, BUFFEREVENT_SSL_ACCEPTING);
	open_side(&session->server, tls ? tls_for_server(site) : NULL, BUFFEREVENT_SSL_CONNECTING);
	exchange->request.tls = tls;
	exchange->from_client = bufferevent_get_input(session->client.stream);
	exchange->to_client = bufferevent_get_output(session->client.stream);
	exchange->from_server = bufferevent_get_input(session->server.stream);
	exchange->to_server = bufferevent_get_output(session->server.stream);
	evbuffer_add_cb(exchange->from_server, count_read, &session->server);
	evbuffer_add_cb(exchange->to_server, count_written, &session->server);
	if (tls) {
		end_within(session, SESSION_START_MS);
		return;
	}
	if (head.length)
		evbuffer_prepend(exchange->from_client, head.at, head.length);
	advance(session);
}

static void on_timeout(int fd, short what, void *context)
{
	struct session *session = context;

	(void)fd;
	(void)what;
	if (session->client.ready && !session->server.ready && !session->failure)
		report_failure(session, "the server did not finish its TLS handshake in time");
	end(session);
}

/* The server is spoken to as the client speaks: in TLS, or in plain HTTP, which gets no value. */
static void on_first_byte(int fd, short what, void *context)
{
	struct session *session = context;
	unsigned char first;

	if (what & EV_READ && recv(fd, &first, 1, MSG_PEEK) == 1)
		open_streams(session, first == TLS_HANDSHAKE_RECORD, (struct http_span){ 0 });
	else
		end(session);
}

void session_start(struct event_base *base, const struct target *site, uint8_t role, int client,
		   int server, struct http_span head)
{
	const struct timeval patience = { .tv_sec = SESSION_START_MS / 1000 };
	struct session *session = must(calloc(1, sizeof(*session)));

	session->client = (struct side){ session, client };
	session->server = (struct side){ session, server };
	session->exchange.request.site = site;
	session->role = role;
	session->timer = must(evtimer_new(base, on_timeout, session));
	exchange_init(&session->exchange);
	LIST_INSERT_HEAD(&sessions, session, link);
	count++;
	if (head.length)
		open_streams(session, false, head);
	else if (event_base_once(base, client, EV_READ, on_first_byte, session, &patience) < 0)
		end(session);
}

void session_wake_all(void)
{
	for (struct session *each = LIST_FIRST(&sessions), *next; each; each = next) {
		next = LIST_NEXT(each, link);
		advance(each);
	}
}

void session_report_traffic(void)
{
	for (struct session *each = LIST_FIRST(&sessions); each; each = LIST_NEXT(each, link))
		report_traffic(each);
}
