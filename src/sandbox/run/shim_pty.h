/*
 * A container is outside the caller's session, so the caller's terminal cannot be its controlling
 * one. The command gets a terminal of the container's own, and the deputy relays between the two.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <termios.h>

enum { RELAY_POLL_COUNT = 2 };

struct relay {
	int master; /* -1 for no relay: the functions below then do nothing. */
	struct termios before;
	bool raw, deaf;
	char typed[1024]; /* What the container has not taken yet. */
	size_t pending;
};

/* Takes the master, and gives its terminal the modes and the size of the caller's. */
void relay_open(struct relay *relay, int master, int slave);
void relay_resize(const struct relay *relay);
/* Puts the caller's terminal in raw mode, if the run is in the foreground. Returns whether it is.
 */
bool relay_resume(struct relay *relay);
void relay_poll(const struct relay *relay, struct pollfd fds[RELAY_POLL_COUNT]);
void relay_serve(struct relay *relay, const struct pollfd fds[RELAY_POLL_COUNT]);
/* Shows what is left, and gives the caller's terminal its modes back. */
void relay_pause(struct relay *relay);
