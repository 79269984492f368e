/*
 * The entry point of cordon-door, the egress proxy's own process. It reads its arguments (see
 * sandbox/net/door_protocol.h), confines itself, and then serves clients until the run ends.
 */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/host.h"
#include "base/text.h"
#include "libexec/door/connection.h"
#include "libexec/door/dns_server.h"
#include "libexec/door/handover.h"
#include "libexec/door/own.h"
#include "libexec/door/resolve.h"
#include "libexec/door/sandbox.h"
#include "libexec/door/server.h"
#include "libexec/door/traffic.h"
#include "sandbox/net/platform.h"

/* A connection uses two sockets, and a pipe's two ends while one direction is stalled. */
enum { FDS_PER_CONNECTION = 4, FDS_WANTED = 32768 };

/* These are the listeners that the supervisor passed in. */
static struct {
	struct pollfd *at;
	size_t count;
} listeners;
static int64_t flush_deadline;
static struct event supervisor;
static bool request_waits;

static int add_listener(enum door_role role, const char *target, int fd, struct error *err)
{
	struct connection_listener *listener = mem_alloc(sizeof(*listener));

	listener->role = role;
	listener->fd = fd;
	if (*target && target_parse(target, strlen(target), &listener->target))
		return error_set(err, "'%s' is not HOST:PORT", target);
	list_push(&listeners, ((struct pollfd){ listener->fd, POLLIN, 0 }));
	if (role == DOOR_PUBLISH)
		own_publish(listener->target.port);
	if (role == DOOR_DNS)
		dns_server_start(listener->fd);
	else
		connection_listen(listener);
	return 0;
}

/* If the argument describes a listener, `fd` is its descriptor. */
static int parse_argument(const char *argument, int fd, struct error *err)
{
	const char *rule = text_after(argument, "allow="), *own = text_after(argument, "own=");
	const char *equals = strchr(argument, '=');
	const int role = equals ? text_index(door_role_names,
					     mem_ndup(argument, (size_t)(equals - argument)))
				: -1;

	if (text_after(argument, "run=")) {
		server.run = equals + 1;
		return 0;
	}
	if (text_after(argument, "inspect=") || text_after(argument, "limit="))
		return handover_add(equals + 1, text_after(argument, "limit="), err);
	if (rule)
		return allow_add(&server.rules, rule, err);
	if (own)
		return own_add(own, err);
	if (role < 0)
		return error_set(err, "unknown argument '%s'", argument);
	return add_listener((enum door_role)role, equals + 1, fd, err);
}

static int read_environment(struct error *err)
{
	const char *key = getenv(DOOR_KEY_VARIABLE);
	struct strv env = { 0 };

	if (key)
		server.authorization = upstream_basic(key, strlen(key));
	upstream_inherit(&env);
	return upstream_parse(&env, &server.upstream, err);
}

/* Raises RLIMIT_NOFILE where it can, and returns how many connections that limit allows. */
static size_t connection_limit(void)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	const struct rlimit raised = { files.rlim_max < FDS_WANTED ? files.rlim_max : FDS_WANTED,
				       files.rlim_max };

	if (setrlimit(RLIMIT_NOFILE, &raised) == 0)
		files = raised;
	const size_t affordable = (size_t)files.rlim_cur / FDS_PER_CONNECTION;

	return affordable < SERVER_CONNECTION_LIMIT ? affordable : SERVER_CONNECTION_LIMIT;
}

static void on_run_over(int fd, short what, void *context)
{
	(void)fd;
	(void)what;
	if (!flush_deadline)
		flush_deadline = clock_ms() + DOOR_FLUSH_MS;
	/* Set a timer, so that the event loop wakes up at the deadline. */
	server_wait(context, -1, 0, clock_until(flush_deadline), on_run_over, context);
}

static void on_request(int fd, short what, void *context)
{
	(void)fd;
	(void)what;
	(void)context;
	request_waits = true;
}

static void serve_request(void)
{
	struct door_request request;
	struct fd_list given, made = { .count = 0 };
	struct error ignored; /* The supervisor has validated the argument. */
	unsigned char done;

	request_waits = false;
	if (fd_receive(DOOR_FD_REQUESTS, &request, sizeof(request), &given) != 1) {
		on_run_over(-1, 0, &supervisor);
		return;
	}
	const bool v4 = text_equal(request.argument, DOOR_REQUEST_SOCKET_V4);

	if (v4 || text_equal(request.argument, DOOR_REQUEST_SOCKET_V6)) {
		*made.at = server_socket_inside(v4 ? AF_INET : AF_INET6);
		made.count = done = *made.at >= 0;
	} else {
		done = parse_argument(mem_dup(request.argument), given.count ? *given.at : -1,
				      &ignored) == 0;
	}
	fd_send(DOOR_FD_REQUESTS, &done, 1, &made);
	if (made.count)
		fd_close(made.at);
}

/*
 * After the run ends, the door exits once no client waits and nothing is unsent, or at the
 * deadline.
 */
static bool is_finished(void)
{
	return flush_deadline &&
	       (clock_ms() >= flush_deadline ||
		(!server.unflushed && poll(listeners.at, (nfds_t)listeners.count, 0) <= 0));
}

static int prepare(char **arguments, struct error *err)
{
	/* Leave the terminal's session, because its signals are meant for the command. */
	setsid();
	(void)signal(SIGPIPE, SIG_IGN);
	if (chdir("/") < 0)
		return error_sys(err, "chdir", "/");
	server.connection_limit = connection_limit();
	server.base = event_base_new();
	if (!server.base)
		return error_sys(err, "event_base_new", NULL);
	for (; *arguments; arguments++)
		if (parse_argument(*arguments, DOOR_FD_LISTENERS + (int)listeners.count, err) < 0)
			return -1;
	server_wait(&supervisor, DOOR_FD_REQUESTS, EV_READ | EV_PERSIST, -1, on_request, NULL);
	/* host() caches what it reads from /proc, which door_confine() makes unreadable. */
	host();
	if (read_environment(err) < 0 || resolve_init(err) < 0)
		return -1;
	return door_confine(err);
}

/*
 * main() ends with _exit(), because resolver threads may still be running, and the confined process
 * cannot open the files that exit handlers might need.
 */
int main(int argc, char **argv)
{
	struct error err;

	if (argc < 2 || !strchr(argv[1], '=')) {
		(void)fputs("cordon-door is started by cordon run, not by hand\n", stderr);
		return 2;
	}
	if (prepare(argv + 1, &err) < 0) {
		server_report(DOOR_BROKEN, DOOR_PROXY, NULL, NULL, err.text);
		_exit(EXIT_FAILURE);
	}
	const void *mark = mem_mark();

	/* mem_alloc() memory is freed after each pass, so lasting state must use server_alloc(). */
	while (!is_finished()) {
		if (event_base_loop(server.base, EVLOOP_ONCE) < 0)
			_exit(EXIT_FAILURE);
		mem_release(mark);
		/* A request adds rules and listeners that must last, so it is served between
		 * passes. */
		if (request_waits) {
			serve_request();
			mark = mem_mark();
		}
	}
	traffic_report_all();
	if (server.unflushed)
		server_report(
			DOOR_FAILED, DOOR_DIRECT, NULL, NULL,
			"the run ended before a slow server had received all the data sent to it");
	_exit(EXIT_SUCCESS);
}
