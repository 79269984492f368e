/*
 * The shim's terminal relay. A container is outside the caller's session, so the caller's terminal
 * cannot be its controlling terminal. The command gets a pty of the container's, and the shim
 * relays between the two.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <termios.h>

enum { SHIM_PTY_POLL_COUNT = 2 };

struct shim_pty {
	int master;	       /* -1 for no relay: the functions below then do nothing. */
	struct termios before; /* The original modes of the caller's terminal. */
	/* The caller's terminal is in raw mode; it has reached end of file. */
	bool raw, input_ended;
	char typed[1024]; /* Input that is not yet written to the pty. */
	size_t pending;	  /* The number of bytes in `typed`. */
};

/* Takes ownership of `master`, and gives the pty the modes and size of the caller's terminal. */
void shim_pty_open(struct shim_pty *pty, int master, int slave);
/* Copies the size of the caller's terminal to the pty. */
void shim_pty_resize(const struct shim_pty *pty);
/*
 * Puts the caller's terminal in raw mode. Returns false, and does not, if the run is in the
 * background.
 */
bool shim_pty_resume(struct shim_pty *pty);
/* Fills `fds` with what the relay is waiting for. */
void shim_pty_poll(const struct shim_pty *pty, struct pollfd fds[SHIM_PTY_POLL_COUNT]);
/* Copies the input and output that poll() found ready in `fds`. */
void shim_pty_serve(struct shim_pty *pty, const struct pollfd fds[SHIM_PTY_POLL_COUNT]);
/* Writes out the pty's remaining output, and restores the modes of the caller's terminal. */
void shim_pty_pause(struct shim_pty *pty);
