/* A terminal across a link: the caller's passes every key on, and the far one acts on them. */
#pragma once

#include "fleet/protocol.h"

/* Whether standard input and output are a terminal, in whose foreground this process is. */
bool tty_is_ours(void);
/* Makes it raw, or puts it back. */
void tty_raw(bool raw);
void tty_send_size(struct link *link);

/* The far side: a new terminal, as its master and its slave. */
int tty_open(int ends[2], struct error *err);
void tty_take_size(struct link *link, int master);
