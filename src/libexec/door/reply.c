/* Words and sends the error responses, in cordon-door. */
#include "libexec/door/reply.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"

enum { LINGER_MS = 2000 };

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
		client_wait(connection, fd, on_linger);
	else
		client_end(connection);
}

/*
 * Whether the client would take an HTTP error for the answer of the run's own server. A client that
 * waits for that server to start must fail until then, as it does with no proxy. An alias
 * keeps its error, because /etc/hosts also points remote names at loopback in order to block them.
 */
static bool awaits_own_server(const struct connection *connection)
{
	return connection->own == OWN_MACHINE && connection->request.kind == HTTP_PLAIN;
}

/* `advice` is NULL, or a sentence for the agent, which gets a line of its own in the body. */
static void send_error(struct connection *connection, const char *status, const char *why,
		       const char *advice)
{
	if (connection->role != DOOR_PROXY || awaits_own_server(connection)) {
		server_reset(&connection->client);
		client_end(connection);
		return;
	}
	const char *body = advice ? mem_printf("cordon: %s\ncordon: %s\n", why, advice)
				  : mem_printf("cordon: %s\n", why);
	const char *reply = mem_printf(
		"HTTP/1.1 %s (cordon: %s)%s%s\r\n%sContent-Type: text/plain\r\n"
		"Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
		status, why, advice ? " " : "", advice ? advice : "",
		strncmp(status, "407", 3) ? "" : "Proxy-Authenticate: Basic realm=\"cordon\"\r\n",
		strlen(body), body);

	(void)fd_write_all(connection->client, reply, strlen(reply));
	shutdown(connection->client, SHUT_WR);
	client_set_idle(connection, true);
	connection->deadline = clock_ms() + LINGER_MS;
	client_wait(connection, connection->client, on_linger);
}

void reply_error(struct connection *connection, const char *status, const char *why)
{
	send_error(connection, status, why, NULL);
}

void reply_malformed(struct connection *connection, const char *status, const char *why)
{
	server_report(DOOR_REFUSED, connection->role, NULL, NULL, why);
	reply_error(connection, status, why);
}

void reply_refused(struct connection *connection, const char *why, const struct address *address)
{
	const struct target *target = &connection->request.target;
	const struct target_text name = target_format(target);
	struct strv flags = { 0 };
	const bool unlisted = text_equal(why, DOOR_NOT_LISTED);

	allow_suggest_flags(&flags, target, unlisted, address);
	server_report(DOOR_REFUSED, connection->role, target, address, why);
	send_error(connection, "403 Forbidden",
		   mem_printf("%s %s; to allow it, run with %s", name.text, why,
			      strv_join(&flags, " ")),
		   mem_printf("the sandbox refused this, and the network is not down; the user can "
			      "type `%s` in another terminal",
			      allow_suggest_command(server.run, target, unlisted, address)));
}

void reply_failed(struct connection *connection, const char *status, const char *problem)
{
	const struct target_text name = target_format(&connection->request.target);
	const char *why =
		connection->proxy ? mem_printf("the upstream proxy: %s", problem) : problem;

	server_report(DOOR_FAILED, connection->role, &connection->request.target, NULL, why);
	reply_error(connection, status, mem_printf("cannot reach %s: %s", name.text, why));
}
