/*
 * The supervisor's side of the door: the allow-list proxy, which also carries --host-port and
 * --publish. Every function but door_new() accepts a NULL door, and then does nothing.
 */
#pragma once

#include <poll.h>

#include "base/fd.h"
#include "sandbox/journal/journal.h"
#include "sandbox/plan/plan.h"

enum { DOOR_POLL_LIMIT = FD_LIST_LIMIT + 8 };

struct door;

/*
 * Checks the plan's rules, binds what must be bound on the host, and adds the door's variables,
 * overlays and ports to the plan. Leaves `*door` NULL where the plan has no door.
 */
int door_new(struct plan *plan, struct door **door, struct error *err);
/*
 * In the keeper, for the netns rung alone: it is in the run's network namespace, with loopback up
 * and every capability there. Opens the listeners, which the keeper passes out and closes.
 * From outside a launcher's namespace, `maker` gets each non-blocking socket. Otherwise it is NULL.
 */
int door_listen(const struct door *door, int (*maker)(int family, int type),
		struct fd_list *listeners, struct error *err);
/*
 * Back in the supervisor, before the command starts; takes the descriptors. For each byte (4 or 6)
 * written to `sockets`, the keeper answers with that byte and a new TCP socket of the run's
 * namespace (see fd_receive), which is how --publish dials in. `journal` may be NULL.
 */
int door_open(struct door *door, const struct fd_list *listeners, int sockets,
	      struct journal *journal, struct error *err);
/* The supervisor polls what door_poll() lists, then hands the same entries to door_serve(). */
size_t door_poll(const struct door *door, struct pollfd fds[DOOR_POLL_LIMIT]);
void door_serve(struct door *door, const struct pollfd *fds, size_t count);
/* Ends the door's process. Appends a sentence to `notes` if it refused something, or died. */
void door_close(struct door *door, struct strv *notes);
