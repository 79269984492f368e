/*
 * Decides which of the paths that an agent's hooks and MCP servers name may be offered as read
 * grants. Runs in the `cordon` process.
 */
#pragma once

#include "sandbox/plan/plan.h"

/*
 * Adds each of `needs` that the run of `plan` cannot read yet to `offered`, or to `withheld` with
 * the reason why it is not offered.
 */
void needs_sort(const struct plan *plan, const struct strv *needs, struct strv *offered,
		struct omissions *withheld);
