#include "sandbox/net/platform.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/fd.h"

/* The door executes nothing, and cordon has one thread: no exec can come before the flags. */
static int adopt(int fd)
{
	if (fd >= 0 && (fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 || fd_nonblocking(fd) < 0))
		fd_close(&fd);
	return fd;
}

int door_socket(int family, int type)
{
	return adopt(socket(family, type, 0));
}

int door_accept(int listener)
{
	return adopt(accept(listener, NULL, NULL));
}

int door_unsent(int socket)
{
	int count;
	socklen_t size = sizeof(count);

	return getsockopt(socket, SOL_SOCKET, SO_NWRITE, &count, &size) < 0 ? 0 : count;
}

/* mDNSResponder already appends search domains to a single label alone. */
void door_resolve_exactly(void)
{
}

/* These two are for the netns rung, which rung_check() refuses here. */
void door_claim_address(int control, const struct address *address)
{
	(void)control, (void)address;
}

void door_unlock_low_ports(void)
{
}

const char *door_confine_gap(void)
{
	return NULL;
}
