/* cordon-door: the allow-list proxy's own process. See door_wire.h for what it is given. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/text.h"
#include "libexec/door/connection.h"
#include "libexec/door/dns_server.h"
#include "libexec/door/resolve.h"
#include "libexec/door/sandbox.h"
#include "libexec/door/server.h"
#include "sandbox/net/platform.h"

/* Two sockets, and a pipe while one direction is stalled. */
enum { FDS_PER_CONNECTION = 4, FDS_WANTED = 32768 };

/* Those that the door was started with. */
static struct {
	struct pollfd *at;
	size_t count;
} listeners;
static int64_t flush_deadline;

static int add_listener(enum door_role role, const char *target, struct error *err)
{
	struct connection_listener *listener = mem_alloc(sizeof(*listener));

	listener->role = role;
	listener->fd = DOOR_FD_LISTENERS + (int)listeners.count;
	if (*target && target_parse(target, strlen(target), &listener->target))
		return error_set(err, "'%s' is no target", target);
	list_push(&listeners, ((struct pollfd){ listener->fd, POLLIN, 0 }));
	if (role == DOOR_DNS)
		names_serve(listener->fd);
	else
		connection_listen(listener);
	return 0;
}

static int take_argument(const char *argument, struct error *err)
{
	const char *rule = text_after(argument, "allow=");
	const char *equals = strchr(argument, '=');
	const int role = equals ? text_index(door_role_names,
					     mem_ndup(argument, (size_t)(equals - argument)))
				: -1;

	if (rule)
		return allow_add(&server.rules, rule, err);
	if (role < 0)
		return error_set(err, "unknown argument '%s'", argument);
	return add_listener((enum door_role)role, equals + 1, err);
}

static int take_environment(struct error *err)
{
	const char *key = getenv(DOOR_KEY_VARIABLE);
	struct strv env = { 0 };

	if (key)
		server.authorization = upstream_basic(key, strlen(key));
	upstream_inherit(&env);
	return upstream_parse(&env, &server.upstream, err);
}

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
	/* So that the loop comes round to see the deadline. */
	server_wait(context, -1, 0, clock_until(flush_deadline), on_run_over, context);
}

static bool is_finished(void)
{
	return flush_deadline &&
	       (clock_ms() >= flush_deadline ||
		(!server.unflushed && poll(listeners.at, (nfds_t)listeners.count, 0) <= 0));
}

static int prepare(char **arguments, struct error *err)
{
	static struct event parent_pipe;

	/* A session of its own: the terminal's signals are meant for the command. */
	setsid();
	(void)signal(SIGPIPE, SIG_IGN);
	if (chdir("/") < 0)
		return error_sys(err, "chdir", "/");
	server.connection_limit = connection_limit();
	server.base = event_base_new();
	if (!server.base)
		return error_sys(err, "event_base_new", NULL);
	for (; *arguments; arguments++)
		if (take_argument(*arguments, err) < 0)
			return -1;
	server_wait(&parent_pipe, DOOR_FD_PARENT_PIPE, EV_READ, -1, on_run_over, &parent_pipe);
	host(); /* It keeps what it learns, which it can only do now. */
	if (take_environment(err) < 0 || lookup_init(err) < 0)
		return -1;
	return door_confine(err);
}

/* It leaves through _exit(): look-ups may be running, and exit handlers have no files to use. */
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

	/* So whatever outlasts one turn of the loop comes from server_alloc(). */
	while (!is_finished()) {
		if (event_base_loop(server.base, EVLOOP_ONCE) < 0)
			_exit(EXIT_FAILURE);
		mem_release(mark);
	}
	if (server.unflushed)
		server_report(DOOR_FAILED, DOOR_DIRECT, NULL, NULL,
			      "the run ended before a slow server had taken all that it sent");
	_exit(EXIT_SUCCESS);
}
