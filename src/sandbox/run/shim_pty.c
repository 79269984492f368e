/* Copies bytes between the caller's terminal and a container's pty. Runs in the shim. */
#include "sandbox/run/shim_pty.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/fd.h"

enum { DRAIN_LIMIT = 64 }; /* The most reads that drain the pty, which is more than it can hold. */

void shim_pty_open(struct shim_pty *pty, int master, int slave)
{
	pty->master = master;
	fd_nonblocking(master);
	if (tcgetattr(STDIN_FILENO, &pty->before) == 0)
		tcsetattr(slave, TCSANOW, &pty->before);
	shim_pty_resize(pty);
}

void shim_pty_resize(const struct shim_pty *pty)
{
	struct winsize size;

	if (pty->master >= 0 && ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
		ioctl(pty->master, TIOCSWINSZ, &size);
}

static bool in_foreground(void)
{
	const pid_t group = tcgetpgrp(STDIN_FILENO);

	return group < 0 || group == getpgrp();
}

bool shim_pty_resume(struct shim_pty *pty)
{
	struct termios raw = pty->before;

	if (pty->master < 0 || pty->raw)
		return true;
	if (!in_foreground())
		return false;
	cfmakeraw(&raw);
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	pty->raw = true;
	shim_pty_resize(pty);
	return true;
}

void shim_pty_poll(const struct shim_pty *pty, struct pollfd fds[SHIM_PTY_POLL_COUNT])
{
	const bool listening = pty->raw && !pty->input_ended && !pty->pending;

	fds[0] = (struct pollfd){ listening ? STDIN_FILENO : -1, POLLIN, 0 };
	fds[1] = (struct pollfd){ pty->master, pty->pending ? POLLIN | POLLOUT : POLLIN, 0 };
}

static bool copy_output(const struct shim_pty *pty)
{
	char chunk[16384];
	const ssize_t count = read(pty->master, chunk, sizeof(chunk));

	return count > 0 && fd_write_all(STDOUT_FILENO, chunk, (size_t)count) == 0;
}

void shim_pty_serve(struct shim_pty *pty, const struct pollfd fds[SHIM_PTY_POLL_COUNT])
{
	if (fds[0].revents) {
		const ssize_t count = read(STDIN_FILENO, pty->typed, sizeof(pty->typed));

		pty->input_ended = count == 0 || (count < 0 && errno != EAGAIN);
		pty->pending = count > 0 ? (size_t)count : 0;
	}
	const ssize_t taken = pty->pending ? write(pty->master, pty->typed, pty->pending) : 0;

	if (taken > 0) {
		pty->pending -= (size_t)taken;
		memmove(pty->typed, pty->typed + taken, pty->pending);
	}
	if (fds[1].revents)
		copy_output(pty);
}

void shim_pty_pause(struct shim_pty *pty)
{
	for (int round = 0; pty->master >= 0 && round < DRAIN_LIMIT && copy_output(pty); round++)
		continue;
	if (pty->raw && in_foreground())
		tcsetattr(STDIN_FILENO, TCSADRAIN, &pty->before);
	pty->raw = false;
}
