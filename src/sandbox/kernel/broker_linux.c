/* Makes, binds and connects the command's TCP sockets: see broker.h. Runs in the supervisor. */
#include "sandbox/kernel/broker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/host.h"
#include "sandbox/kernel/broker_sockets.h"
#include "sandbox/kernel/notification.h"
#include "sandbox/net/platform.h"

enum {
	WAITING_LIMIT = 256,		/* Blocking connect() calls that wait for a busy server. */
	CONNECT_PATIENCE_NS = 10000000, /* How long one connect() may hold the supervisor up. */
	FIRST_UNPRIVILEGED_PORT = 1024,
};

struct broker {
	struct broker_sockets sockets;
	int epoll; /* Watches the sockets in `waiting`. It is -1 until `timer` exists too. */
	timer_t timer;
	struct {
		int socket; /* -1 for a free slot. */
		uint64_t id;
	} waiting[WAITING_LIMIT];
};

/* The address of a bind() or connect(), copied out of the caller. */
struct endpoint {
	union address_socket raw;
	socklen_t length;
	struct address address;
	uint16_t port;
};

struct broker *broker_new(void)
{
	struct broker *broker = mem_alloc(sizeof(*broker));

	broker_sockets_init(&broker->sockets);
	broker->epoll = -1;
	for (size_t i = 0; i < WAITING_LIMIT; i++)
		broker->waiting[i].socket = -1;
	return broker;
}

void broker_close(struct broker *broker)
{
	if (broker->epoll >= 0)
		timer_delete(broker->timer);
	fd_close(&broker->epoll);
	for (size_t i = 0; i < WAITING_LIMIT; i++)
		fd_close(&broker->waiting[i].socket);
	broker_sockets_close(&broker->sockets);
}

/*
 * Whether the caller is in a network namespace that the run has made, as an agent's own sandbox
 * does. Such a namespace leads nowhere, and a socket of the host's would be a way out of it.
 */
static bool has_own_network(const struct notification *call)
{
	struct stat ours, theirs;

	return stat(mem_printf("/proc/%u/ns/net", call->request.pid), &theirs) == 0 &&
	       stat("/proc/self/ns/net", &ours) == 0 && ours.st_ino != theirs.st_ino;
}

int broker_socket(const struct notification *call)
{
	const int family = (int)notification_argument(call, 0);
	const int type = (int)notification_argument(call, 1);
	const int protocol = (int)notification_argument(call, 2);

	if (call->plan->boundary.isolation != ISOLATION_NONE && has_own_network(call))
		return NOTIFICATION_CONTINUE;
	if ((type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) != SOCK_STREAM)
		return -EPERM;
	/* Landlock's port rules do not cover other stream protocols, such as MPTCP. */
	if (protocol != 0 && protocol != IPPROTO_TCP)
		return -EPROTONOSUPPORT;
	auto_close int fd = socket(family, type | SOCK_CLOEXEC, IPPROTO_TCP);
	struct seccomp_notif_addfd handover = { .id = call->request.id,
						.flags = SECCOMP_ADDFD_FLAG_SEND,
						.srcfd = (uint32_t)fd,
						.newfd_flags =
							type & SOCK_CLOEXEC ? O_CLOEXEC : 0 };

	if (fd < 0 || socket_tie_to_loopback(fd) < 0 ||
	    ioctl(call->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &handover) < 0)
		return -errno;
	broker_sockets_keep(&call->broker->sockets, &fd);
	return NOTIFICATION_TAKEN;
}

/* Returns false if the address cannot be read, or is not a whole IP address. */
static bool read_endpoint(const struct notification *call, struct endpoint *endpoint)
{
	const uint32_t given = (uint32_t)notification_argument(call, 2);
	const union address_socket *raw = &endpoint->raw;

	*endpoint = (struct endpoint){ .length = given < sizeof(*raw) ? given : sizeof(*raw) };
	if (endpoint->length < sizeof(raw->v4) ||
	    !notification_read(call, notification_argument(call, 1), &endpoint->raw,
			       endpoint->length) ||
	    (raw->any.sa_family != AF_INET && raw->any.sa_family != AF_INET6))
		return false;
	endpoint->address = address_of_socket(raw);
	endpoint->port =
		ntohs(raw->any.sa_family == AF_INET ? raw->v4.sin_port : raw->v6.sin6_port);
	return true;
}

static int bind_locally(struct broker_sockets *sockets, int fd, const struct endpoint *at)
{
	const struct address arrival = address_destination(&at->address);

	/* Binding to a link-local address would move the socket to that address's device. */
	if (!address_is_loopback(&arrival))
		return -EADDRNOTAVAIL;
	/* The supervisor's privilege is not the command's. */
	if (host()->root && at->port && at->port < FIRST_UNPRIVILEGED_PORT)
		return -EACCES;
	/* With SO_REUSEPORT the kernel would let the run share another server's clients. */
	if (at->port && broker_sockets_server_at(sockets, &arrival, at->port) == SERVER_FOREIGN)
		return -EADDRINUSE;
	if (bind(fd, &at->raw.any, at->length) < 0)
		return -errno;
	broker_sockets_note_bound(sockets, fd);
	return 0;
}

int broker_bind(const struct notification *call)
{
	struct broker_sockets *sockets = &call->broker->sockets;
	auto_close int fd = broker_sockets_take_kept(sockets, call);
	struct endpoint at;

	if (!read_endpoint(call, &at) || (fd < 0 && (fd = broker_sockets_borrow(call)) < 0))
		return NOTIFICATION_CONTINUE;
	const int answer = bind_locally(sockets, fd, &at);

	/* A server may try another port with the same socket. */
	if (answer < 0)
		broker_sockets_keep(sockets, &fd);
	return answer;
}

static void interrupt(int signal)
{
	(void)signal;
}

static int prepare_waiting(struct broker *broker)
{
	const struct sigaction action = { .sa_handler = interrupt };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN };
	auto_close int epoll = epoll_create1(EPOLL_CLOEXEC);
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN);
	if (epoll < 0 || sigaction(SIGRTMIN, &action, NULL) < 0 ||
	    sigprocmask(SIG_UNBLOCK, &signals, NULL) < 0 ||
	    timer_create(CLOCK_MONOTONIC, &event, &broker->timer) < 0)
		return -1;
	broker->epoll = fd_take(&epoll);
	return 0;
}

/* Leaves the caller waiting, and takes `*fd`, until broker_resume() finds the connection made. */
static int answer_later(struct broker *broker, int *fd, uint64_t id)
{
	for (uint32_t slot = 0; slot < WAITING_LIMIT; slot++) {
		struct epoll_event event = { .events = EPOLLOUT, .data.u32 = slot };

		if (broker->waiting[slot].socket >= 0)
			continue;
		if (epoll_ctl(broker->epoll, EPOLL_CTL_ADD, *fd, &event) < 0)
			return -errno;
		broker->waiting[slot].socket = fd_take(fd);
		broker->waiting[slot].id = id;
		return NOTIFICATION_TAKEN;
	}
	return -EAGAIN;
}

/*
 * connect() blocks while the server's queue is full. O_NONBLOCK could not prevent that, since the
 * command shares the flag and can clear it, so a timer interrupts the call.
 */
static int connect_to_own_server(const struct notification *call, int *fd,
				 const struct endpoint *to)
{
	static const struct itimerspec patience = { { 0, CONNECT_PATIENCE_NS },
						    { 0, CONNECT_PATIENCE_NS } };
	static const struct itimerspec never;
	struct broker *broker = call->broker;

	if ((broker->epoll < 0 && prepare_waiting(broker) < 0) ||
	    timer_settime(broker->timer, 0, &patience, NULL) < 0)
		return -errno;
	const int answer = connect(*fd, &to->raw.any, to->length) < 0 ? -errno : 0;

	timer_settime(broker->timer, 0, &never, NULL);
	return answer == -EINTR ? answer_later(broker, fd, call->request.id) : answer;
}

static bool has_port(const struct ports *ports, uint16_t port)
{
	list_foreach(each, ports)
		if (*each == port)
			return true;
	return false;
}

static bool is_allowed_on_host(const struct plan *plan, const struct address *address,
			       uint16_t port)
{
	return (address_equal(address, &address_localhost[0]) ||
		address_equal(address, &address_localhost[1])) &&
	       (has_port(&plan->door_ports, port) || has_port(&plan->host_ports, port));
}

int broker_connect(const struct notification *call)
{
	struct broker_sockets *sockets = &call->broker->sockets;
	auto_close int fd = broker_sockets_take_kept(sockets, call);
	struct endpoint to;

	if (!read_endpoint(call, &to))
		return NOTIFICATION_CONTINUE;
	const struct address arrival = address_destination(&to.address);

	/* The kernel would send such a connection to the loopback device, and wait for minutes. */
	if (!address_is_loopback(&arrival))
		return -ENETUNREACH;
	if (is_allowed_on_host(call->plan, &arrival, to.port))
		return NOTIFICATION_CONTINUE;
	const enum server server = broker_sockets_server_at(sockets, &arrival, to.port);

	if (server != SERVER_OWN)
		return server == SERVER_NONE ? -ECONNREFUSED : -EACCES;
	if (fd < 0 && (fd = broker_sockets_borrow(call)) < 0)
		return NOTIFICATION_CONTINUE;
	/* The kernel chooses by the socket's own address where 0.0.0.0 or :: stands for loopback.
	 */
	if (to.raw.any.sa_family == AF_INET || !address_is_v4(&arrival))
		to.length = address_to_socket(&arrival, to.port, &to.raw);
	else
		memcpy(&to.raw.v6.sin6_addr, arrival.bytes, sizeof(arrival.bytes));
	return connect_to_own_server(call, &fd, &to);
}

int broker_poll_fd(const struct broker *broker)
{
	return broker->epoll;
}

void broker_resume(struct broker *broker, int listener)
{
	struct epoll_event event;
	socklen_t size = sizeof(int);
	int failure = 0;

	if (epoll_wait(broker->epoll, &event, 1, 0) != 1)
		return;
	auto_close int fd = fd_take(&broker->waiting[event.data.u32].socket);

	/* Closing would not end the watch, because the command has the same socket open. */
	epoll_ctl(broker->epoll, EPOLL_CTL_DEL, fd, NULL);
	getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &size);
	notification_answer(listener, broker->waiting[event.data.u32].id, -failure);
}
