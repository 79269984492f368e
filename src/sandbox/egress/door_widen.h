/*
 * Gives the door (the egress proxy) of a live run further rules and listeners, in the supervisor.
 * Only the last of the three steps changes what the run can reach. Each accepts a NULL door.
 */
#pragma once

#include "sandbox/egress/door.h"

/*
 * Validates and amends `wider` as a launch would. Fills the zeroed `added` with the rules and
 * listeners that the door lacks for it.
 */
int door_widen_plan(struct door *door, struct plan *wider, struct door_listeners *added,
		    struct error *err);
/* Binds the added listeners. Call door_widen_close() afterwards, even if this fails. */
int door_widen_bind(struct door *door, struct door_listeners *added, struct error *err);
/* Hands the rules and listeners to cordon-door. They are in force when this returns. */
int door_widen_commit(struct door *door, const struct door_listeners *added, struct error *err);
/* Closes the supervisor's copies of the listeners. */
void door_widen_close(struct door_listeners *added);
