/*
 * Choosing a boundary from what was measured on this machine. The measurements are kept in a small
 * file in the state directory, and taken, once and under a lock, when it does not have them.
 */
#pragma once

#include "sandbox/config/boundary.h"
#include "sandbox/config/settings.h"

struct boundaries {
	struct boundary *at;
	size_t count;
};

/*
 * The boundary for a launch, from --confinement, --egress, --rung and --image. `needs_door` says
 * that the run has an allowed host, a --host-port or a --publish. Measures again before it refuses
 * with `confinement-unavailable` or `egress-wall-unavailable`. Adds to `notes` only when `auto`
 * passed over the first choice, or something is lost.
 */
int probe_choose(const struct settings *settings, bool needs_door, struct boundary *boundary,
		 struct strv *notes, struct error *err);
/* After a boundary that was chosen failed to come up: the next choice measures afresh. */
void probe_forget(void);
/*
 * For `measure`: the best that the host has for one confinement, CONFINEMENT_NONE included. As
 * above, but --egress never gives up a wall. Where none has a door, and neither `--egress wall` nor
 * --rung insists, it gives EGRESS_DOOR_ONLY, for request.port_fence.
 */
int probe_best(const struct settings *settings, enum confinement confinement,
	       struct boundary *boundary, struct error *err);
/* probe_best() of each real confinement that holds here, best first. Refuses if none does. */
int probe_usable(const struct settings *settings, struct boundaries *usable, struct error *err);
