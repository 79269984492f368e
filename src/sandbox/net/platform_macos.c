/* The door's socket calls on macOS, for cordon-door and the supervisor. */
#include "sandbox/net/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/fd.h"

/*
 * macOS has no SOCK_CLOEXEC, so the flags are set afterwards. No exec can come in between, because
 * cordon-door executes nothing and the supervisor has one thread.
 */
static int set_flags(int fd)
{
	if (fd >= 0 && (fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 || fd_nonblocking(fd) < 0))
		fd_close(&fd);
	return fd;
}

int door_socket(int family, int type)
{
	return set_flags(socket(family, type, 0));
}

int door_accept(int listener)
{
	return set_flags(accept(listener, NULL, NULL));
}

int door_unsent(int socket)
{
	int count;
	socklen_t size = sizeof(count);

	return getsockopt(socket, SOL_SOCKET, SO_NWRITE, &count, &size) < 0 ? 0 : count;
}

/* Nothing is needed, because mDNSResponder appends search domains only to a single label. */
void door_resolve_exactly(void)
{
}

/* The next four functions serve the netns rung, which rung_check() refuses on macOS. */
void door_claim_address(int control, const struct address *address)
{
	(void)control, (void)address;
}

void door_unlock_low_ports(void)
{
}

void door_unlock_low_ports_of(int socket)
{
	(void)socket;
}

bool door_socket_is_of_host(int socket)
{
	(void)socket;
	return true;
}

const char *door_confine_gap(void)
{
	return NULL;
}

int socket_tie_to_loopback(int socket)
{
	(void)socket;
	errno = ENOTSUP;
	return -1;
}
