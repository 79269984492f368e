/*
 * Says at launch what a cell found that the agent cannot use, and which flag cures it. This header
 * is private to src/gate, and its function runs in the supervisor.
 */
#pragma once

#include "adapter/vendor.h"
#include "ledger/cell.h"

/* Adds to the `warnings` and `gaps` of a request whose `argv` is still the user's. */
void warnings_add(const struct vendor *vendor, const struct cell *cell,
		  const struct vendor_sandbox_state *sandbox_state, struct request *request);
