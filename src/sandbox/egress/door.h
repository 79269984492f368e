/*
 * The supervisor's side of the door (the egress proxy, cordon-door), which enforces the allow-list
 * and also relays --host-port and --publish. Every function but door_new() accepts a NULL door, and
 * then does nothing.
 */
#pragma once

#include <poll.h>

#include "base/fd.h"
#include "sandbox/egress/door_listeners.h"
#include "sandbox/egress/injector.h"
#include "sandbox/journal/journal.h"
#include "sandbox/plan/plan.h"

enum { DOOR_POLL_LIMIT = FD_LIST_LIMIT + INJECTOR_POLL_LIMIT + 8 };

struct door;

/*
 * Validates the plan's network rules, binds the listeners that belong on the host, and adds the
 * door's variables, injected files and ports to the plan. Leaves `*door` NULL if the plan needs no
 * door. If the plan has credentials or rules of --allow-http, this starts cordon-injector.
 */
int door_new(struct plan *plan, struct door **door, struct error *err);
/* Waits for cordon-injector, if the door has one, and adds the run's certificates to the plan. */
int door_await(struct door *door, struct plan *plan, struct error *err);
/*
 * Opens the listeners that belong in the run's network namespace, which only the netns rung has.
 * The caller sends them to the supervisor and closes its own copies.
 *
 * Init calls this from inside the namespace, with loopback up, every capability there and a NULL
 * `make_socket`. The shim is outside the namespace that a runtime made, so it passes a
 * `make_socket` that fetches a non-blocking socket from inside.
 */
int door_listen(const struct door *door, int (*make_socket)(int family, int type),
		struct fd_list *listeners, struct error *err);
/*
 * Takes ownership of the descriptors from door_listen() and of `sockets`. The supervisor calls this
 * before the command starts. `journal` may be NULL.
 *
 * For each byte (4 or 6) written to `sockets`, init or cordon-entry replies with that byte and a
 * new TCP socket of that IP version from the run's namespace (see fd_receive()). The door uses such
 * sockets to connect inwards for --publish and the run's own servers, and to listen for the
 * names that it resolves.
 */
int door_open(struct door *door, const struct fd_list *listeners, int sockets,
	      struct journal *journal, struct error *err);
/*
 * Starts cordon-door without waiting for a client, if the run has cordon-injector. Such a run is
 * almost sure to connect, and the door can start while the command does.
 */
void door_start_if_expected(struct door *door);
/*
 * door_poll() fills `fds` and returns their number. The supervisor polls them, then passes the same
 * entries to door_serve(), which starts cordon-door or reads its reports.
 */
size_t door_poll(const struct door *door, struct pollfd fds[DOOR_POLL_LIMIT]);
void door_serve(struct door *door, const struct pollfd *fds, size_t count);
/* Returns the clock_ms() time at which to call door_serve() even if nothing is ready, or 0. */
int64_t door_due(const struct door *door);
/* Has `hear` called for each refusal of a host that the run may need. The report is untrusted. */
void door_on_refusal(struct door *door,
		     void (*hear)(void *context, const struct door_report *report), void *context);
/*
 * Stops cordon-door, after giving it time to deliver pending data. Appends a sentence to `notes`
 * (unless NULL) if the door refused or failed a connection, or died.
 */
void door_close(struct door *door, struct strv *notes);
/* After door_close(), appends to `notes` what the door saw that may be why the command failed. */
void door_explain_failure(const struct door *door, struct strv *notes);

/* The rest serves door_widen.c, and needs a door that is not NULL. */

/* Returns the door's present rules and listeners. */
struct door_listeners *door_config(struct door *door);
/*
 * Sets `listener->fd`, which stays -1 if an optional listener cannot be bound. `make_socket` is as
 * for door_listen(), and may be NULL for a listener on the host.
 */
int door_bind(struct door_listener *listener, int (*make_socket)(int family, int type),
	      struct error *err);
/*
 * Sends a struct door_request with `fd` (or -1), and waits until cordon-door has acted on it. It
 * starts that process if necessary. `answer` gets the descriptors of the answer, unless it is NULL.
 */
int door_ask(struct door *door, const char *argument, int fd, struct fd_list *answer,
	     struct error *err);
