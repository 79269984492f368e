/*
 * The remote side of remote execution. `cordon serve` reads one request from standard input, and
 * starts a child cordon to carry it out.
 */
#pragma once

#include "base/error.h"

/*
 * Serves one request. Returns once the client has disconnected or gone silent, or a signal ends the
 * session. The child has ended by then.
 */
int serve(struct error *err);
/*
 * In the child of `cordon serve`, starts a new session, takes the controlling terminal, enters the
 * working directory and returns 1, or -1 on failure. It may set `*note` to a message for the user.
 * In any other cordon process it returns 0.
 */
int serve_settle(const char *verb, const char **note, struct error *err);
