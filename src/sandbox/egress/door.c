#include "sandbox/egress/door.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/places.h"
#include "base/process.h"
#include "sandbox/egress/door_listeners.h"
#include "sandbox/net/listener.h"
#include "sandbox/net/platform.h"
#include "sandbox/egress/door_stats.h"

enum { REPORT_BATCH = 64 };

struct door {
	struct layout layout;
	struct tally tally;
	bool opened;
	pid_t pid; /* 0 until a first client comes, and again once it has been reaped. */
	int sockets, lifeline, reports;
};

static int open_entrance(const struct entrance *entrance, int (*maker)(int family, int type))
{
	const int family = address_is_v4(&entrance->address) ? AF_INET : AF_INET6;
	const int type = entrance->role == DOOR_DNS ? SOCK_DGRAM : SOCK_STREAM;

	return listener_bind(maker(family, type), type, &entrance->address, entrance->port);
}

static int listen_error(const struct entrance *entrance, struct error *err)
{
	const int errnum = errno;
	const struct target where = target_of_address(&entrance->address, entrance->port);
	const struct target_text text = target_format(&where);

	errno = errnum;
	error_sys(err, "bind", text.text);
	if (entrance->role != DOOR_PUBLISH)
		return error_prefix(err, "the door cannot listen");
	error_prefix(err, "--publish %u", entrance->port);
	return error_advise(err, "choose a port that is free on the host");
}

static void close_entrances(struct door *door)
{
	list_foreach(entrance, &door->layout.entrances)
		fd_close(&entrance->fd);
	fd_close(&door->sockets);
}

int door_new(struct plan *plan, struct door **door, struct error *err)
{
	struct door *made = mem_alloc(sizeof(*made));

	*door = NULL;
	made->sockets = made->lifeline = made->reports = -1;
	if (layout_make(plan, &made->layout, err) < 0)
		return -1;
	if (!made->layout.entrances.count)
		return 0;
	list_foreach(entrance, &made->layout.entrances) {
		if (!entrance->on_host)
			continue;
		entrance->fd = open_entrance(entrance, door_socket);
		if (entrance->fd < 0) {
			listen_error(entrance, err);
			close_entrances(made);
			return -1;
		}
		entrance->port = listener_port(entrance->fd);
	}
	layout_announce(plan, &made->layout);
	if (made->layout.rules.count && door_confine_gap())
		strv_push(&plan->gaps, door_confine_gap());
	*door = made;
	return 0;
}

static int listen_inside(const struct entrance *entrance, int (*maker)(int family, int type))
{
	int fd = open_entrance(entrance, maker);

	if (fd < 0 && errno == EADDRNOTAVAIL && address_is_v4(&entrance->address)) {
		auto_close int control = maker(AF_INET, SOCK_DGRAM);

		door_claim_address(control, &entrance->address);
		fd = open_entrance(entrance, maker);
	}
	/* An unbound socket keeps the place of one that could not be had: see door_open(). */
	return fd < 0 && entrance->optional ? door_socket(AF_INET, SOCK_DGRAM) : fd;
}

int door_listen(const struct door *door, int (*maker)(int family, int type),
		struct fd_list *listeners, struct error *err)
{
	listeners->count = 0;
	if (!door)
		return 0;
	if (door->layout.rules.count && !maker)
		door_unlock_low_ports();
	list_foreach(entrance, &door->layout.entrances) {
		if (entrance->on_host)
			continue;
		const int fd = listen_inside(entrance, maker ? maker : door_socket);

		if (fd < 0)
			return listen_error(entrance, err);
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
	door->tally.journal = journal;
	list_foreach(entrance, &door->layout.entrances) {
		if (entrance->on_host)
			continue;
		if (!listeners || taken == listeners->count)
			return error_set(err,
					 "the run's namespace gave the door too few listeners");
		entrance->fd = listeners->at[taken++];
		if (entrance->optional && !listener_port(entrance->fd))
			fd_close(&entrance->fd);
	}
	door->opened = true;
	return 0;
}

static int spawn(struct door *door, int lifeline, int reports, struct error *err)
{
	int fds[DOOR_FD_LISTENERS + FD_LIST_LIMIT] = {
		[DOOR_FD_LIFELINE] = lifeline,
		[DOOR_FD_REPORTS] = reports,
		[STDERR_FILENO] = -1,
		[DOOR_FD_SOCKETS] = door->sockets,
	};
	size_t count = DOOR_FD_LISTENERS;
	struct strv argv = { 0 };

	strv_push(&argv, places_helper("cordon-door"));
	strv_foreach(rule, &door->layout.rules)
		strv_push(&argv, mem_printf("allow=%s", rule));
	list_foreach(entrance, &door->layout.entrances) {
		const struct target_text target = target_format(&entrance->target);

		if (entrance->fd < 0)
			continue;
		strv_push(&argv, mem_printf("%s=%s", door_role_names[entrance->role], target.text));
		fds[count++] = entrance->fd;
	}
	const pid_t pid = process_start(&argv, &door->layout.env, fds, count, err);

	door->pid = pid < 0 ? 0 : pid;
	return pid < 0 ? -1 : 0;
}

/* Whatever happens, the supervisor keeps no listener: without a door, connections are refused. */
static void start(struct door *door)
{
	int lifeline[2] = { -1, -1 }, reports[2] = { -1, -1 };
	struct error err;

	if (fd_pipe(lifeline, &err) < 0 || fd_pipe(reports, &err) < 0 ||
	    spawn(door, lifeline[0], reports[1], &err) < 0) {
		door->tally.broken = mem_dup(err.text);
		fd_close(&reports[0]);
	}
	door->lifeline = lifeline[1];
	door->reports = reports[0];
	fd_close(&lifeline[0]);
	fd_close(&reports[1]);
	close_entrances(door);
}

static void reap(struct door *door)
{
	const bool expected = door->lifeline < 0;

	fd_close(&door->reports);
	kill(door->pid, SIGKILL);
	const int status = process_wait(door->pid);

	door->pid = 0;
	if (!door->tally.broken && status != 0 && !(expected && status == 128 + SIGKILL))
		door->tally.broken = status > 128 ? mem_printf("signal %d", status - 128)
						  : mem_printf("status %d", status);
}

/* Each report is written whole, so a read holds whole reports. */
static void read_reports(struct door *door)
{
	struct door_report reports[REPORT_BATCH];
	const ssize_t length = read(door->reports, reports, sizeof(reports));

	if (length == 0 || (length < 0 && errno != EINTR))
		reap(door);
	for (ssize_t i = 0; i < length / (ssize_t)sizeof(*reports); i++)
		tally_add(&door->tally, &reports[i]);
}

size_t door_poll(const struct door *door, struct pollfd fds[DOOR_POLL_LIMIT])
{
	size_t count = 0;

	if (!door || !door->opened)
		return 0;
	if (door->pid)
		fds[count++] = (struct pollfd){ door->reports, POLLIN, 0 };
	list_foreach(entrance, &door->layout.entrances)
		if (entrance->fd >= 0)
			fds[count++] = (struct pollfd){ entrance->fd, POLLIN, 0 };
	return count;
}

void door_serve(struct door *door, const struct pollfd *fds, size_t count)
{
	bool ready = false;

	for (size_t i = 0; i < count; i++)
		ready |= fds[i].revents != 0;
	if (!door || !ready)
		return;
	if (door->pid)
		read_reports(door);
	else
		start(door);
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
	struct strv unwanted = { 0 };

	if (!door)
		return;
	/* A command may have connected, sent and ended before anybody looked. */
	serve_within(door, 0);
	close_entrances(door);
	fd_close(&door->lifeline);
	const int64_t deadline = clock_ms() + 2 * (int64_t)DOOR_FLUSH_MS;

	while (door->pid)
		if (clock_ms() >= deadline || !serve_within(door, clock_until(deadline)))
			reap(door);
	if (door->opened)
		tally_finish(&door->tally, notes ? notes : &unwanted);
	door->opened = false;
}
