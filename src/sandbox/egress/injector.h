/*
 * The supervisor's side of cordon-injector: see sandbox/net/injector_protocol.h. door.c calls these
 * functions. Each but injector_start() accepts a NULL injector, and then does nothing.
 */
#pragma once

#include <poll.h>

#include "sandbox/egress/door_stats.h"
#include "sandbox/plan/plan.h"

enum { INJECTOR_POLL_LIMIT = 1 + CREDENTIAL_LIMIT };

struct injector;

/*
 * Starts cordon-injector and gives it the plan's credentials and rules. Its reports will go to
 * `stats`. Returns NULL on failure.
 */
struct injector *injector_start(const struct plan *plan, struct door_stats *stats,
				struct error *err);
/*
 * Waits until cordon-injector has made the run's certificate authority, tells it which servers to
 * trust, and adds the certificate files and their variables to the plan.
 */
int injector_await(struct injector *injector, struct plan *plan, struct error *err);
/* Gives up the socket on which cordon-door hands over connections. Returns it, or -1. */
int injector_take_door_socket(struct injector *injector);
/* These two work as door_poll() and door_serve() do. injector_serve() ignores others' entries. */
size_t injector_poll(const struct injector *injector, struct pollfd fds[INJECTOR_POLL_LIMIT]);
void injector_serve(struct injector *injector, const struct pollfd *fds, size_t count);
/* Stops cordon-injector, waits for any renewal, and appends the closing notes to `notes`. */
void injector_close(struct injector *injector, struct strv *notes);
/*
 * After injector_close(), returns a sentence if the agent made connections and its key went into
 * none of them, and otherwise NULL.
 */
const char *injector_unused_key(const struct injector *injector);
