/* Signals as events on a pipe, for the supervisor's loop and the keeper's. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct signal_event {
	int number;
	bool from_terminal; /* A key or a resize, which went to a whole process group. */
	bool from_self;
};

/*
 * Catches each of `numbers` (ending in 0) that the caller did not inherit as ignored, and returns
 * the descriptor to poll. One set at a time; a forked child may start its own.
 */
int signals_catch(const int *numbers, struct error *err);
bool signals_next(struct signal_event *event);
/* Puts the default actions back. */
void signals_default(void);
/* The same, and closes the pipe. */
void signals_release(void);
/* Blocks every signal, or restores the mask from before. */
void signals_hold(bool hold);
/* Stops the caller, or its whole process group, as `number` would. Returns when it is continued. */
void signals_stop(int number, bool group);
