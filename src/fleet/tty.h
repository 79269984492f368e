/*
 * Carries a terminal across a link. The local cordon puts its terminal in raw mode and forwards
 * every key, and the pty of `cordon serve` interprets them.
 */
#pragma once

#include "fleet/protocol.h"

/* Tells whether standard input and output are a terminal with this process in its foreground. */
bool tty_is_ours(void);
/* Puts the terminal on standard input in raw mode, or restores its earlier mode. */
void tty_raw(bool raw);
/* Sends the local terminal's size to the peer. */
void tty_send_size(struct link *link);

/* Opens a pty, with the master in `ends[0]` and the slave in `ends[1]`. */
int tty_open(int ends[2], struct error *err);
/* Applies to the pty `master` the size that the peer sent, if there is a new one. */
void tty_apply_size(struct link *link, int master);
