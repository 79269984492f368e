/* Holds cordon-door's shared state, and its channels to the supervisor and to init. */
#include "libexec/door/server.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fd.h"

enum { INIT_WAIT_MS = 5000 };

struct door_server server;

void server_report(enum door_decision decision, enum door_role role, const struct target *target,
		   const struct address *address, const char *reason)
{
	struct door_report report = { .decision = (uint8_t)decision, .role = (uint8_t)role };

	if (target) {
		(void)snprintf(report.host, sizeof(report.host), "%s", target->host);
		report.port = target->port;
	}
	if (address)
		report.address = address_format(address);
	if (reason)
		(void)snprintf(report.reason, sizeof(report.reason), "%s", reason);
	server_send_report(&report);
}

/* The write blocks if the supervisor is behind, so no connection goes unreported. */
void server_send_report(const struct door_report *report)
{
	if (fd_write_all(DOOR_FD_REPORTS, report, sizeof(*report)) < 0)
		_exit(EXIT_FAILURE);
}

/*
 * Init (or cordon-entry) normally replies at once, so waiting here does not stall the loop. A late
 * reply to an earlier request may arrive first, and is discarded if it names the other IP version.
 */
int server_socket_inside(int family)
{
	const char wanted = family == AF_INET ? 4 : 6;
	struct pollfd init = { DOOR_FD_SOCKETS, POLLIN, 0 };
	struct fd_list fds;
	char answer;

	if (fd_send(init.fd, &wanted, 1, NULL) < 0)
		return -1;
	while (poll(&init, 1, INIT_WAIT_MS) > 0 && fd_receive(init.fd, &answer, 1, &fds) > 0) {
		auto_close int fd = fds.count ? fds.at[0] : -1;

		if (answer != wanted)
			continue;
		if (fd >= 0 && fd_nonblocking(fd) == 0)
			return fd_take(&fd);
		break;
	}
	errno = ECONNREFUSED;
	return -1;
}

void server_wait(struct event *event, int fd, short what, int timeout_ms,
		 event_callback_fn callback, void *context)
{
	const struct timeval timeout = { timeout_ms / 1000,
					 (suseconds_t)(timeout_ms % 1000) * 1000 };

	if (event_initialized(event))
		event_del(event);
	if (event_assign(event, server.base, fd, what, callback, context) < 0 ||
	    event_add(event, timeout_ms < 0 ? NULL : &timeout) < 0)
		_exit(EXIT_FAILURE);
}

void server_reset(int *fd)
{
	static const struct linger at_once = { 1, 0 };

	(void)setsockopt(*fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	fd_close(fd);
}

void *server_alloc(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		_exit(EXIT_FAILURE);
	return memory;
}
