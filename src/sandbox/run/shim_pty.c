#include "sandbox/run/shim_pty.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/fd.h"

enum { DRAIN_LIMIT = 64 /* Reads: more than a terminal holds. */ };

void relay_open(struct relay *relay, int master, int slave)
{
	relay->master = master;
	fd_nonblocking(master);
	if (tcgetattr(STDIN_FILENO, &relay->before) == 0)
		tcsetattr(slave, TCSANOW, &relay->before);
	relay_resize(relay);
}

void relay_resize(const struct relay *relay)
{
	struct winsize size;

	if (relay->master >= 0 && ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
		ioctl(relay->master, TIOCSWINSZ, &size);
}

static bool in_foreground(void)
{
	const pid_t group = tcgetpgrp(STDIN_FILENO);

	return group < 0 || group == getpgrp();
}

bool relay_resume(struct relay *relay)
{
	struct termios raw = relay->before;

	if (relay->master < 0 || relay->raw)
		return true;
	if (!in_foreground())
		return false;
	cfmakeraw(&raw);
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	relay->raw = true;
	relay_resize(relay);
	return true;
}

void relay_poll(const struct relay *relay, struct pollfd fds[RELAY_POLL_COUNT])
{
	const bool listening = relay->raw && !relay->deaf && !relay->pending;

	fds[0] = (struct pollfd){ listening ? STDIN_FILENO : -1, POLLIN, 0 };
	fds[1] = (struct pollfd){ relay->master, relay->pending ? POLLIN | POLLOUT : POLLIN, 0 };
}

static bool show(const struct relay *relay)
{
	char chunk[16384];
	const ssize_t count = read(relay->master, chunk, sizeof(chunk));

	return count > 0 && fd_write_all(STDOUT_FILENO, chunk, (size_t)count) == 0;
}

void relay_serve(struct relay *relay, const struct pollfd fds[RELAY_POLL_COUNT])
{
	if (fds[0].revents) {
		const ssize_t count = read(STDIN_FILENO, relay->typed, sizeof(relay->typed));

		relay->deaf = count == 0 || (count < 0 && errno != EAGAIN);
		relay->pending = count > 0 ? (size_t)count : 0;
	}
	const ssize_t taken =
		relay->pending ? write(relay->master, relay->typed, relay->pending) : 0;

	if (taken > 0) {
		relay->pending -= (size_t)taken;
		memmove(relay->typed, relay->typed + taken, relay->pending);
	}
	if (fds[1].revents)
		show(relay);
}

void relay_pause(struct relay *relay)
{
	for (int round = 0; relay->master >= 0 && round < DRAIN_LIMIT && show(relay); round++)
		continue;
	if (relay->raw && in_foreground())
		tcsetattr(STDIN_FILENO, TCSADRAIN, &relay->before);
	relay->raw = false;
}
