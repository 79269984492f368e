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
	WAITING_LIMIT = 256, /* Blocking connect() calls that wait for a busy server. */
	ALARM_NS = 2000000,  /* How long socket calls may keep the supervisor from other work. */
	FIRST_UNPRIVILEGED_PORT = 1024,
};

struct broker {
	struct broker_sockets sockets;
	int epoll; /* Watches the sockets in `waiting`. It is -1 until `timer` exists too. */
	timer_t timer;
	bool alarm_on;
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

static volatile sig_atomic_t alarm_has_rung;

static void interrupt(int signal)
{
	(void)signal;
	alarm_has_rung = 1;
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

int broker_set_alarm(struct broker *broker, bool on)
{
	const struct timespec period = { 0, on ? ALARM_NS : 0 };

	if (on == broker->alarm_on)
		return 0;
	if (broker->epoll < 0 && prepare_waiting(broker) < 0)
		return -1;
	alarm_has_rung = 0;
	if (timer_settime(broker->timer, 0, &(struct itimerspec){ period, period }, NULL) < 0)
		return -1;
	broker->alarm_on = on;
	return 0;
}

bool broker_awaits_alarm(const struct broker *broker)
{
	return broker->alarm_on && !alarm_has_rung;
}

void broker_close(struct broker *broker)
{
	const bool armed = broker->epoll >= 0 && broker_set_alarm(broker, true) == 0;

	for (size_t i = 0; i < WAITING_LIMIT; i++)
		fd_close(&broker->waiting[i].socket);
	broker_sockets_close(&broker->sockets);
	if (armed)
		timer_delete(broker->timer);
	fd_close(&broker->epoll);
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

/*
 * Gives the caller `fd` as its call's result. Signals are blocked meanwhile: if one interrupted the
 * request, the kernel would end the call with no descriptor, and socket() would return 0.
 */
static int hand_over(const struct notification *call, int fd, bool close_on_exec)
{
	struct seccomp_notif_addfd request = { .id = call->request.id,
					       .flags = SECCOMP_ADDFD_FLAG_SEND,
					       .srcfd = (uint32_t)fd,
					       .newfd_flags = close_on_exec ? O_CLOEXEC : 0 };
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	const int answer = ioctl(call->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &request) < 0
				   ? -errno
				   : NOTIFICATION_TAKEN;

	sigprocmask(SIG_SETMASK, &before, NULL);
	return answer;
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

	if (fd < 0 || socket_tie_to_loopback(fd) < 0)
		return -errno;
	const int answer = hand_over(call, fd, type & SOCK_CLOEXEC);

	if (answer == NOTIFICATION_TAKEN)
		broker_sockets_keep(&call->broker->sockets, &fd);
	return answer;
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

static bool may_have_foreign_server(struct broker_sockets *sockets, const struct address *address,
				    uint16_t port)
{
	const enum server server = broker_sockets_server_at(sockets, address, port);

	return server == SERVER_FOREIGN || server == SERVER_UNKNOWN;
}

/*
 * With SO_REUSEPORT the kernel would let the run share another server's clients. A server on ::
 * takes IPv4 clients too. IPV6_V6ONLY is no exception, since the run can clear it before the bind.
 */
static bool is_taken(struct broker_sockets *sockets, const struct endpoint *at)
{
	static const struct address any_v6;
	const struct address arrival = address_destination(&at->address);

	return may_have_foreign_server(sockets, &arrival, at->port) ||
	       (address_equal(&at->address, &any_v6) &&
		may_have_foreign_server(sockets, &address_localhost[0], at->port));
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
	if (at->port && is_taken(sockets, at))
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

/* listen() binds a socket that has no port yet, and that makes a server of the run's too. */
int broker_listen(const struct notification *call)
{
	struct broker_sockets *sockets = &call->broker->sockets;
	auto_close int fd = broker_sockets_take_kept(sockets, call);

	if (fd >= 0 || (fd = broker_sockets_borrow(call)) >= 0)
		broker_sockets_note_bound(sockets, fd);
	return NOTIFICATION_CONTINUE;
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

/* connect() blocks while the server's queue is full, until the alarm interrupts it. */
static int connect_to_own_server(const struct notification *call, int *fd,
				 const struct endpoint *to)
{
	if (connect(*fd, &to->raw.any, to->length) == 0)
		return 0;
	return errno == EINTR ? answer_later(call->broker, fd, call->request.id) : -errno;
}

static bool is_allowed_on_host(const struct plan *plan, const struct address *address,
			       uint16_t port)
{
	return (address_equal(address, &address_localhost[0]) ||
		address_equal(address, &address_localhost[1])) &&
	       (ports_has(&plan->door_ports, port) || ports_has(&plan->host_ports, port));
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

	if (server != SERVER_OWN) {
		/* A client that waits for its server may try again with the same socket. */
		broker_sockets_keep(sockets, &fd);
		return server == SERVER_NONE ? -ECONNREFUSED : -EACCES;
	}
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
	int fd = fd_take(&broker->waiting[event.data.u32].socket);

	/* Closing would not end the watch, because the command has the same socket open. */
	epoll_ctl(broker->epoll, EPOLL_CTL_DEL, fd, NULL);
	getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &size);
	notification_answer(listener, broker->waiting[event.data.u32].id, -failure);
	broker_set_alarm(broker, true);
	fd_close(&fd);
	broker_set_alarm(broker, false);
}
