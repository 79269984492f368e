/* Terminal modes, sizes and ptys for a link. Runs in both the local cordon and `cordon serve`. */
#include "fleet/tty.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

bool tty_is_ours(void)
{
	return isatty(STDOUT_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

void tty_raw(bool raw)
{
	static struct termios before;
	static bool changed;

	if (raw && !changed && tcgetattr(STDIN_FILENO, &before) == 0) {
		struct termios mode = before;

		cfmakeraw(&mode);
		changed = tcsetattr(STDIN_FILENO, TCSADRAIN, &mode) == 0;
	} else if (!raw && changed) {
		tcsetattr(STDIN_FILENO, TCSADRAIN, &before);
		changed = false;
	}
}

void tty_send_size(struct link *link)
{
	struct winsize size;

	if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
		link_say(link, MESSAGE_SIZE, size.ws_row, size.ws_col);
}

int tty_open(int ends[2], struct error *err)
{
	ends[0] = posix_openpt(O_RDWR | O_NOCTTY);
	if (ends[0] < 0 || fcntl(ends[0], F_SETFD, FD_CLOEXEC) < 0 || grantpt(ends[0]) < 0 ||
	    unlockpt(ends[0]) < 0 || !ptsname(ends[0]))
		return error_sys(err, "posix_openpt", NULL);
	ends[1] = open(ptsname(ends[0]), O_RDWR | O_NOCTTY | O_CLOEXEC);
	return ends[1] < 0 ? error_sys(err, "open", ptsname(ends[0])) : 0;
}

void tty_apply_size(struct link *link, int master)
{
	const struct winsize size = { .ws_row = (unsigned short)link->rows,
				      .ws_col = (unsigned short)link->columns };

	if (master >= 0 && link->rows) {
		ioctl(master, TIOCSWINSZ, &size);
		link->rows = 0;
	}
}
