/*
 * Starts cordon-door, at the latest for the first client, and reads its reports. All of this runs
 * in the supervisor, except door_listen(), which runs in init or the shim.
 */
#include "sandbox/egress/door.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/process.h"
#include "sandbox/egress/door_listeners.h"
#include "sandbox/egress/door_stats.h"
#include "sandbox/net/listener.h"
#include "sandbox/net/platform.h"

enum { REPORT_BATCH = 64, ANSWER_WAIT_MS = 10000 };

struct door {
	struct door_listeners config;
	struct door_stats stats;
	struct injector *injector;
	const char *unused_key; /* What injector_unused_key() said when the door closed. */
	const char *run;
	bool opened;
	/* The pid of cordon-door is 0 until it is started, and again once it is reaped. */
	pid_t pid;
	int sockets, requests, reports;
};

static int open_listener(const struct door_listener *listener,
			 int (*make_socket)(int family, int type))
{
	const int family = address_is_v4(&listener->address) ? AF_INET : AF_INET6;
	const int type = listener->role == DOOR_DNS ? SOCK_DGRAM : SOCK_STREAM;

	if (listener->whole_loopback)
		return listener_bind_whole_loopback();
	return listener_bind(make_socket(family, type), type, &listener->address, listener->port);
}

static int listen_error(const struct door_listener *listener, struct error *err)
{
	const int errnum = errno;
	const struct target where = target_of_address(&listener->address, listener->port);
	const struct target_text text = target_format(&where);

	/* A socket that is tied to loopback already was made by another broker. */
	if (listener->whole_loopback && errnum == EPERM)
		return error_refuse(
			err, REFUSAL_EGRESS_WALL_UNAVAILABLE,
			"the sandbox around cordon has taken the only seccomp listener; "
			"run cordon outside that sandbox");
	errno = errnum;
	error_sys(err, "bind", text.text);
	if (listener->role != DOOR_PUBLISH)
		return error_prefix(err, "cordon's network proxy cannot listen");
	error_prefix(err, "--publish %u", listener->port);
	return error_advise(err,
			    "choose a port that is free on the host, as in --publish HOSTPORT:%u",
			    listener->target.port);
}

static void close_listeners(struct door *door)
{
	list_foreach(listener, &door->config.listeners)
		fd_close(&listener->fd);
	fd_close(&door->sockets);
}

int door_new(struct plan *plan, struct door **door, struct error *err)
{
	struct door *made = mem_alloc(sizeof(*made));

	*door = NULL;
	made->run = plan->id;
	made->sockets = made->requests = made->reports = -1;
	if (door_listeners_plan(plan, &made->config, err) < 0)
		return -1;
	if (!made->config.listeners.count)
		return 0;
	strv_foreach(host, &plan->unneeded_hosts)
		if (allow_add(&made->stats.unneeded, host, err) < 0)
			return -1;
	list_foreach(listener, &made->config.listeners) {
		if (listener->on_host && door_bind(listener, NULL, err) < 0) {
			close_listeners(made);
			return -1;
		}
	}
	if (made->config.inspected.count &&
	    !(made->injector = injector_start(plan, &made->stats, err))) {
		close_listeners(made);
		return -1;
	}
	door_listeners_set_proxy_env(plan, &made->config);
	if (made->config.rules.count && door_confine_gap())
		strv_push(&plan->gaps, door_confine_gap());
	*door = made;
	return 0;
}

int door_await(struct door *door, struct plan *plan, struct error *err)
{
	return door ? injector_await(door->injector, plan, err) : 0;
}

/* Binds a listener in the run's network namespace, adding its address to loopback if necessary. */
static int listen_inside(const struct door_listener *listener,
			 int (*make_socket)(int family, int type))
{
	int fd = open_listener(listener, make_socket);

	if (fd < 0 && errno == EADDRNOTAVAIL && address_is_v4(&listener->address)) {
		auto_close int control = make_socket(AF_INET, SOCK_DGRAM);

		door_claim_address(control, &listener->address);
		fd = open_listener(listener, make_socket);
	}
	/*
	 * door_open() matches descriptors to listeners by position. So an optional listener that
	 * failed is replaced by an unbound socket, which door_open() closes.
	 */
	return fd < 0 && listener->optional ? door_socket(AF_INET, SOCK_DGRAM) : fd;
}

int door_bind(struct door_listener *listener, int (*make_socket)(int family, int type),
	      struct error *err)
{
	listener->fd = listener->on_host ? open_listener(listener, door_socket)
					 : listen_inside(listener, make_socket);
	if (listener->fd < 0)
		return listen_error(listener, err);
	listener->port = listener->port ? listener->port : listener_port(listener->fd);
	if (listener->optional && !listener_port(listener->fd))
		fd_close(&listener->fd);
	return 0;
}

int door_listen(const struct door *door, int (*make_socket)(int family, int type),
		struct fd_list *listeners, struct error *err)
{
	listeners->count = 0;
	if (!door)
		return 0;
	if (door->config.rules.count && !make_socket)
		door_unlock_low_ports();
	list_foreach(listener, &door->config.listeners) {
		if (listener->on_host)
			continue;
		const int fd = listen_inside(listener, make_socket ? make_socket : door_socket);

		if (fd < 0)
			return listen_error(listener, err);
		listeners->at[listeners->count++] = fd;
	}
	return 0;
}

int door_open(struct door *door, const struct fd_list *listeners, int sockets,
	      struct journal *journal, struct error *err)
{
	size_t taken = 0;

	if (!door) {
		fd_close(&sockets);
		return 0;
	}
	door->sockets = sockets;
	door->stats.tally.journal = journal;
	list_foreach(listener, &door->config.listeners) {
		if (listener->on_host)
			continue;
		if (!listeners || taken == listeners->count)
			return error_set(err, "the sandbox passed too few listening sockets to "
					      "cordon's network proxy");
		listener->fd = listeners->at[taken++];
		if (listener->optional && !listener_port(listener->fd))
			fd_close(&listener->fd);
	}
	door->opened = true;
	return 0;
}

/* Executes cordon-door with the arguments and descriptors that door_protocol.h describes. */
static int spawn(struct door *door, int requests, int reports, struct error *err)
{
	auto_close int injector = injector_take_door_socket(door->injector);
	int fds[DOOR_FD_LISTENERS + FD_LIST_LIMIT] = {
		[DOOR_FD_REQUESTS] = requests, [DOOR_FD_REPORTS] = reports,
		[STDERR_FILENO] = -1,	       [DOOR_FD_SOCKETS] = door->sockets,
		[DOOR_FD_INJECTOR] = injector,
	};
	size_t count = DOOR_FD_LISTENERS;
	struct strv argv = { 0 };

	strv_push(&argv, dirs_helper("cordon-door"));
	strv_foreach(rule, &door->config.rules)
		strv_push(&argv, mem_printf("allow=%s", rule));
	strv_push(&argv, mem_printf("run=%s", door->run));
	list_foreach(host, &door->config.inspected) {
		const struct target_text target = target_format(&host->target);

		strv_push(&argv,
			  mem_printf("%s=%s", host->limited ? "limit" : "inspect", target.text));
	}
	if (door->config.own_network)
		door_resolver_own_arguments(&argv);
	list_foreach(listener, &door->config.listeners) {
		const struct target_text target = target_format(&listener->target);

		if (listener->fd < 0)
			continue;
		strv_push(&argv, mem_printf("%s=%s", door_role_names[listener->role], target.text));
		fds[count++] = listener->fd;
	}
	const pid_t pid = process_start(&argv, &door->config.env, fds, count, err);

	door->pid = pid < 0 ? 0 : pid;
	return pid < 0 ? -1 : 0;
}

/*
 * Starts cordon-door. The supervisor closes its own listeners even on failure, so that when no door
 * is running a client is refused and does not hang.
 */
static void start(struct door *door)
{
	int requests[2] = { -1, -1 }, reports[2] = { -1, -1 };
	struct error err;

	if (fd_pair(requests, &err) < 0 || fd_pipe(reports, &err) < 0 ||
	    spawn(door, requests[0], reports[1], &err) < 0) {
		door->stats.broken = mem_dup(err.text);
		fd_close(&reports[0]);
	}
	door->requests = requests[1];
	door->reports = reports[0];
	fd_close(&requests[0]);
	fd_close(&reports[1]);
	close_listeners(door);
}

void door_start_if_expected(struct door *door)
{
	if (door && door->opened && door->injector)
		start(door);
}

/*
 * Kills and reaps cordon-door, and records how it died unless the supervisor had told it to stop.
 */
static void reap(struct door *door)
{
	const bool expected = door->requests < 0;

	fd_close(&door->reports);
	kill(door->pid, SIGKILL);
	const int status = process_wait(door->pid);

	door->pid = 0;
	if (!door->stats.broken && status != 0 && !(expected && status == 128 + SIGKILL))
		door->stats.broken = status > 128 ? mem_printf("signal %d", status - 128)
						  : mem_printf("status %d", status);
}

/* cordon-door writes each report atomically, so read() returns only whole reports. */
static void read_reports(struct door *door)
{
	struct door_report reports[REPORT_BATCH];
	const ssize_t length = read(door->reports, reports, sizeof(reports));

	if (length == 0 || (length < 0 && errno != EINTR))
		reap(door);
	for (ssize_t i = 0; i < length / (ssize_t)sizeof(*reports); i++)
		door_stats_add(&door->stats, &reports[i]);
}

size_t door_poll(const struct door *door, struct pollfd fds[DOOR_POLL_LIMIT])
{
	size_t count = 0;

	if (!door || !door->opened)
		return 0;
	if (door->pid)
		fds[count++] = (struct pollfd){ door->reports, POLLIN, 0 };
	list_foreach(listener, &door->config.listeners)
		if (listener->fd >= 0)
			fds[count++] = (struct pollfd){ listener->fd, POLLIN, 0 };
	return count + injector_poll(door->injector, fds + count);
}

int64_t door_due(const struct door *door)
{
	return door ? door->stats.tally.flush_at : 0;
}

/* Whether `fd` is cordon-door's pipe or a listener, and so not one of the injector's. */
static bool is_doors(const struct door *door, int fd)
{
	list_foreach(listener, &door->config.listeners)
		if (listener->fd == fd)
			return true;
	return fd == door->reports;
}

void door_serve(struct door *door, const struct pollfd *fds, size_t count)
{
	bool ready = false;

	if (!door)
		return;
	for (size_t i = 0; i < count; i++)
		ready |= fds[i].revents && is_doors(door, fds[i].fd);
	if (door_due(door) && clock_ms() >= door_due(door))
		door_tally_flush(&door->stats.tally);
	if (ready && door->pid)
		read_reports(door);
	else if (ready)
		start(door);
	injector_serve(door->injector, fds, count);
}

void door_on_refusal(struct door *door,
		     void (*hear)(void *context, const struct door_report *report), void *context)
{
	if (!door)
		return;
	door->stats.on_refusal = hear;
	door->stats.context = context;
}

struct door_listeners *door_config(struct door *door)
{
	return &door->config;
}

/*
 * Reads reports while it waits, because cordon-door may be blocked in writing one. A door that does
 * not answer is killed, so that it cannot act on the request later.
 */
static bool await_answer(struct door *door)
{
	const int64_t deadline = clock_ms() + ANSWER_WAIT_MS;

	while (door->pid) {
		struct pollfd fds[] = { { door->requests, POLLIN, 0 },
					{ door->reports, POLLIN, 0 } };

		poll(fds, COUNT(fds), clock_until(deadline));
		if (fds[0].revents)
			return true;
		if (clock_ms() >= deadline)
			reap(door);
		else if (fds[1].revents)
			read_reports(door);
	}
	return false;
}

int door_ask(struct door *door, const char *argument, int fd, struct fd_list *answer,
	     struct error *err)
{
	struct door_request request = { "" };
	unsigned char done = 0;

	if (!door->opened)
		return error_set(err, "the run is still starting; try again");
	if (door->requests < 0)
		start(door);
	(void)snprintf(request.argument, sizeof(request.argument), "%s", argument);
	if (!door->pid ||
	    fd_send(door->requests, &request, sizeof(request),
		    &(struct fd_list){ { fd }, fd >= 0 }) < 0 ||
	    !await_answer(door) || fd_receive(door->requests, &done, 1, answer) != 1)
		return error_set(err, "the run's network proxy has died; restart the run");
	return done ? 0 : error_set(err, "the run's network proxy did not accept %s", argument);
}

static bool serve_within(struct door *door, int timeout_ms)
{
	struct pollfd fds[DOOR_POLL_LIMIT];
	const size_t count = door_poll(door, fds);
	const int ready = count ? poll(fds, (nfds_t)count, timeout_ms) : 0;

	if (ready > 0)
		door_serve(door, fds, count);
	return ready != 0;
}

void door_close(struct door *door, struct strv *notes)
{
	struct strv discarded = { 0 };

	if (!door)
		return;
	/*
	 * A short command may have connected, sent its data and exited before the supervisor polled
	 * the listeners. Start the door now for such a client.
	 */
	serve_within(door, 0);
	close_listeners(door);
	fd_close(&door->requests);
	const int64_t deadline = clock_ms() + 2 * (int64_t)DOOR_FLUSH_MS;

	while (door->pid)
		if (clock_ms() >= deadline || !serve_within(door, clock_until(deadline)))
			reap(door);
	injector_close(door->injector, notes ? notes : &discarded);
	door->unused_key = injector_unused_key(door->injector);
	door->injector = NULL;
	if (door->opened)
		door_stats_finish(&door->stats, notes ? notes : &discarded);
	door->opened = false;
}

void door_explain_failure(const struct door *door, struct strv *notes)
{
	if (door && door->unused_key)
		strv_push(notes, door->unused_key);
}
