/*
 * Chooses a boundary from the probe results of this machine. The results are cached in a small file
 * in the state directory. A missing result is probed once, under a lock. Runs in the cordon
 * process.
 */
#pragma once

#include "sandbox/config/boundary.h"
#include "sandbox/config/settings.h"

struct boundaries {
	struct boundary *at;
	size_t count;
};

/*
 * Chooses the boundary for a launch from --confinement, --egress, --rung and --image. `needs_door`
 * says that the run needs the egress proxy, for an allowed host, a --host-port or a --publish. It
 * probes again before it refuses with `confinement-unavailable` or `egress-wall-unavailable`. It
 * adds to `notes` only when the first choice failed, saying why and what is lost.
 */
int probe_choose(const struct settings *settings, bool needs_door, struct boundary *boundary,
		 struct strv *notes, struct error *err);
/* Deletes the probe cache. Call it when a chosen boundary has failed to start. */
void probe_forget(void);
/*
 * Chooses the best boundary of one confinement, which may be CONFINEMENT_NONE, for `measure`.
 * Unlike probe_choose(), it looks for a wall (network isolation) whatever --egress says. If no wall
 * supports the proxy, and neither `--egress wall` nor --rung demands one, it gives
 * EGRESS_DOOR_ONLY, and the caller sets request.port_fence.
 */
int probe_best(const struct settings *settings, enum confinement confinement,
	       struct boundary *boundary, struct error *err);
/*
 * Appends probe_best() of each confinement that holds, best first and without CONFINEMENT_NONE.
 * Refuses if none holds.
 */
int probe_usable(const struct settings *settings, struct boundaries *usable, struct error *err);
