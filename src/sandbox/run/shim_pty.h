/*
 * A container is outside the caller's session, so the caller's terminal cannot be its controlling
 * one. The command gets a terminal of the container's own, and the deputy relays between the two.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <termios.h>

enum { SHIM_PTY_POLL_COUNT = 2 };

struct shim_pty {
	int master; /* -1 for no relay: the functions below then do nothing. */
	struct termios before;
	bool raw, deaf;
	char typed[1024]; /* What the container has not taken yet. */
	size_t pending;
};

/* Takes the master, and gives its terminal the modes and the size of the caller's. */
void shim_pty_open(struct shim_pty *pty, int master, int slave);
void shim_pty_resize(const struct shim_pty *pty);
/* Puts the caller's terminal in raw mode, if the run is in the foreground. Returns whether it is.
 */
bool shim_pty_resume(struct shim_pty *pty);
void shim_pty_poll(const struct shim_pty *pty, struct pollfd fds[SHIM_PTY_POLL_COUNT]);
void shim_pty_serve(struct shim_pty *pty, const struct pollfd fds[SHIM_PTY_POLL_COUNT]);
/* Shows what is left, and gives the caller's terminal its modes back. */
void shim_pty_pause(struct shim_pty *pty);
