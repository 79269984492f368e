/*
 * Turns signals into events on a pipe, for the poll() loops of the supervisor, init and the shim.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct signal_event {
	int number;
	/* The terminal sent it to a whole process group, for a key or a resize. */
	bool from_terminal;
	bool from_self; /* This process sent it. */
};

/*
 * Catches each signal in `numbers`, which ends with 0, except those inherited as ignored. Returns
 * the descriptor to poll, or -1. A second call replaces the first, also in a forked child.
 */
int signals_catch(const int *numbers, struct error *err);
/* Reads the next event without blocking. Returns false if there is none. */
bool signals_next(struct signal_event *event);
/* Restores the default action of each caught signal. */
void signals_default(void);
/* Calls signals_default() and closes the pipe. */
void signals_release(void);
/* Blocks every signal if `hold`, and otherwise restores the previous mask. Calls do not nest. */
void signals_hold(bool hold);
/*
 * Stops the caller, or its whole process group, with the signal `number`. Returns when the caller
 * is continued.
 */
void signals_stop(int number, bool group);
