/* Finds the command's sockets and the listeners on loopback. Runs in the supervisor. */
#include "sandbox/kernel/broker_sockets.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "sandbox/kernel/notification.h"
#include "sandbox/net/platform.h"

static int copy_descriptor(pid_t process, int fd)
{
	auto_close int handle = (int)syscall(SYS_pidfd_open, process, 0);

	return handle < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, handle, fd, 0);
}

void broker_sockets_init(struct broker_sockets *sockets)
{
	const bool refused = copy_descriptor(getpid(), -1) < 0 && errno != EBADF;

	*sockets = (struct broker_sockets){ .diag = -1, .keeps = refused };
	sockets->bound = mem_alloc(BROKER_BOUND_LIMIT * sizeof(*sockets->bound));
	for (size_t i = 0; i < BROKER_KEPT_LIMIT; i++)
		sockets->kept[i].fd = -1;
}

static void drop_kept(struct broker_sockets *sockets)
{
	for (size_t i = 0; i < BROKER_KEPT_LIMIT; i++)
		fd_close(&sockets->kept[i].fd);
}

void broker_sockets_close(struct broker_sockets *sockets)
{
	fd_close(&sockets->diag);
	drop_kept(sockets);
}

/* A notification names a thread, whereas pidfd_open() takes only a process. */
static pid_t process_of(pid_t thread)
{
	const char *status = file_text(mem_printf("/proc/%d/status", thread));
	const char *line = status ? strstr(status, "\nTgid:") : NULL;

	return line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) : thread;
}

static bool has_option(int fd, int option, int expected)
{
	socklen_t size = sizeof(int);
	int value = 0;

	return getsockopt(fd, SOL_SOCKET, option, &value, &size) == 0 && value == expected;
}

int broker_sockets_borrow(const struct notification *call)
{
	const pid_t thread = (pid_t)call->request.pid;
	const int theirs = (int)notification_argument(call, 0);
	auto_close int fd = copy_descriptor(thread, theirs);

	if (fd < 0)
		fd = copy_descriptor(process_of(thread), theirs);
	/* The command may have inherited other sockets, or made some in a namespace of its own. */
	return fd >= 0 && notification_is_valid(call) && has_option(fd, SO_PROTOCOL, IPPROTO_TCP) &&
			       has_option(fd, SO_BINDTOIFINDEX, LOOPBACK_INDEX)
		       ? fd_take(&fd)
		       : -1;
}

void broker_sockets_keep(struct broker_sockets *sockets, int *fd)
{
	const size_t slot = sockets->kept_count % BROKER_KEPT_LIMIT;
	struct stat status;

	if (!sockets->keeps || fstat(*fd, &status) < 0)
		return;
	fd_close(&sockets->kept[slot].fd);
	sockets->kept[slot].fd = fd_take(fd);
	sockets->kept[slot].inode = status.st_ino;
	sockets->kept_count++;
}

int broker_sockets_take_kept(struct broker_sockets *sockets, const struct notification *call)
{
	struct stat status;

	if (!sockets->keeps)
		return -1;
	if (stat(mem_printf("/proc/%u/fd/%d", call->request.pid,
			    (int)notification_argument(call, 0)),
		 &status) < 0) {
		/* An undumpable caller's socket may be any of them, and must close when it says. */
		if (errno != ENOENT)
			drop_kept(sockets);
		return -1;
	}
	for (size_t i = 0; i < BROKER_KEPT_LIMIT && S_ISSOCK(status.st_mode); i++)
		if (sockets->kept[i].fd >= 0 && sockets->kept[i].inode == status.st_ino)
			return fd_take(&sockets->kept[i].fd);
	return -1;
}

/* The kernel never gives two sockets the same cookie, or any the cookie 0. */
void broker_sockets_note_bound(struct broker_sockets *sockets, int fd)
{
	uint64_t cookie = 0;
	socklen_t size = sizeof(cookie);

	if (getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &size) == 0)
		sockets->bound[sockets->bound_count++ % BROKER_BOUND_LIMIT] = cookie;
}

static bool was_bound(const struct broker_sockets *sockets, uint64_t cookie)
{
	for (size_t i = 0; i < sockets->bound_count && i < BROKER_BOUND_LIMIT; i++)
		if (sockets->bound[i] == cookie)
			return true;
	return false;
}

/* With the device 0, the kernel passes over every listener that is tied to a device. */
static enum server look_up(struct broker_sockets *sockets, const struct address *address,
			   uint16_t port, uint32_t device)
{
	const bool v4 = address_is_v4(address);
	const size_t size = v4 ? sizeof(struct in_addr) : sizeof(struct in6_addr);
	struct {
		struct nlmsghdr head;
		struct inet_diag_req_v2 body;
	} request = {
		{ sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
		{ .sdiag_family = v4 ? AF_INET : AF_INET6,
		  .sdiag_protocol = IPPROTO_TCP,
		  .id = { .idiag_sport = htons(port),
			  .idiag_if = device,
			  .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } },
	};
	struct {
		struct nlmsghdr head;
		union {
			struct nlmsgerr failure;
			struct inet_diag_msg found;
		};
	} reply = { 0 };
	struct sockaddr_nl sender = { 0 };
	socklen_t sender_size = sizeof(sender);

	memcpy(request.body.id.idiag_src, address->bytes + sizeof(address->bytes) - size, size);
	if (sockets->diag < 0)
		sockets->diag = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	/* The kernel replies before send() returns. Only its own messages have the sender 0. */
	if (send(sockets->diag, &request, sizeof(request), 0) < 0 ||
	    recvfrom(sockets->diag, &reply, sizeof(reply), MSG_DONTWAIT, (struct sockaddr *)&sender,
		     &sender_size) < 0 ||
	    sender.nl_pid) {
		fd_close(&sockets->diag);
		return SERVER_UNKNOWN;
	}
	if (reply.head.nlmsg_type != SOCK_DIAG_BY_FAMILY)
		return reply.failure.error == -ENOENT ? SERVER_NONE : SERVER_UNKNOWN;
	const uint32_t *halves = reply.found.id.idiag_cookie;

	return was_bound(sockets, (uint64_t)halves[1] << 32 | halves[0]) ? SERVER_OWN
									 : SERVER_FOREIGN;
}

/*
 * With SO_REUSEPORT a server of the host's can lie behind one of the run's. It would get the
 * connection if the run closed its own at the right moment.
 */
enum server broker_sockets_server_at(struct broker_sockets *sockets, const struct address *address,
				     uint16_t port)
{
	const enum server front = look_up(sockets, address, port, LOOPBACK_INDEX);

	if (front == SERVER_OWN && look_up(sockets, address, port, 0) != SERVER_NONE)
		return SERVER_FOREIGN;
	return front;
}
