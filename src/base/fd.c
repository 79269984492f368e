/* The portable part of the descriptor helpers, for any process. */
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* An aligned buffer for an SCM_RIGHTS message of up to FD_LIST_LIMIT descriptors. */
union control {
	struct cmsghdr alignment;
	char bytes[sizeof(struct cmsghdr) + sizeof(int) * (FD_LIST_LIMIT + 4)];
};

void fd_close(int *fd)
{
	const int errnum = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = errnum;
}

int fd_take(int *fd)
{
	const int taken = *fd;

	*fd = -1;
	return taken;
}

/*
 * macOS has no pipe2() or SOCK_CLOEXEC, so the flag is set afterwards. This is safe because no
 * process of cordon has a second thread that could exec in between.
 */
static int close_on_exec(const int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fcntl(fds[i], F_SETFD, FD_CLOEXEC) < 0)
			return -1;
	return 0;
}

int fd_pipe(int ends[2], struct error *err)
{
	return pipe(ends) < 0 || close_on_exec(ends, 2) < 0 ? error_sys(err, "pipe", NULL) : 0;
}

int fd_pair(int ends[2], struct error *err)
{
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0 || close_on_exec(ends, 2) < 0)
		return error_sys(err, "socketpair", NULL);
	return 0;
}

int fd_nonblocking(int fd)
{
	const int flags = fcntl(fd, F_GETFL);

	return flags < 0 ? -1 : fcntl(fd, F_SETFL, flags | O_NONBLOCK);
}

int fd_write_all(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		const ssize_t count = write(fd, (const char *)bytes + done, length - done);

		if (count < 0 && errno != EINTR)
			return -1;
		done += count < 0 ? 0 : (size_t)count;
	}
	return 0;
}

ssize_t fd_read_all(int fd, void *bytes, size_t length)
{
	size_t done = 0;

	while (done < length) {
		const ssize_t count = read(fd, (char *)bytes + done, length - done);

		if (count == 0)
			break;
		if (count < 0 && errno != EINTR)
			return -1;
		done += count < 0 ? 0 : (size_t)count;
	}
	return (ssize_t)done;
}

int fd_send(int socket, const void *bytes, size_t length, const struct fd_list *fds)
{
	/* The union drops `const` for struct iovec. sendmsg() does not write to the bytes. */
	const union {
		const void *ours;
		void *theirs;
	} data = { bytes };
	struct iovec vector = { data.theirs, length };
	struct msghdr message = { .msg_iov = &vector, .msg_iovlen = 1 };
	union control control = { 0 };
	ssize_t sent;

	if (fds && fds->count) {
		const socklen_t size = (socklen_t)(fds->count * sizeof(int));

		message.msg_control = &control;
		message.msg_controllen = (socklen_t)CMSG_SPACE(size);
		control.alignment.cmsg_level = SOL_SOCKET;
		control.alignment.cmsg_type = SCM_RIGHTS;
		control.alignment.cmsg_len = CMSG_LEN(size);
		memcpy(CMSG_DATA(&control.alignment), fds->at, size);
	}
	while ((sent = sendmsg(socket, &message, MSG_NOSIGNAL)) < 0)
		if (errno != EINTR)
			return -1;
	return fd_write_all(socket, (const char *)bytes + sent, length - (size_t)sent);
}

int fd_receive(int socket, void *bytes, size_t length, struct fd_list *fds)
{
	struct iovec vector = { bytes, length };
	union control control;
	struct msghdr message = { .msg_iov = &vector, .msg_iovlen = 1 };
	ssize_t got;

	if (fds) {
		fds->count = 0;
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(sizeof(fds->at));
	}
	while ((got = recvmsg(socket, &message, 0)) < 0)
		if (errno != EINTR)
			return errno == ECONNRESET ? 0 : -1;
	struct cmsghdr *header = fds ? CMSG_FIRSTHDR(&message) : NULL;

	if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
		fds->count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fds->at, CMSG_DATA(header), fds->count * sizeof(int));
		if (close_on_exec(fds->at, fds->count) < 0)
			return -1;
	}
	if (fds && (message.msg_flags & MSG_CTRUNC)) {
		errno = EMFILE;
		return -1;
	}
	const size_t left = length - (size_t)got;

	return got && fd_read_all(socket, (char *)bytes + got, left) == (ssize_t)left;
}
