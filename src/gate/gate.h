/* The gate: cordon launches only what it has measured. */
#pragma once

#include "sandbox/plan/request.h"

/*
 * Given a request's `settings`, `workdir` and `argv`: recognises a vendor and adapts the command,
 * chooses the boundary, and checks the evidence, measuring first where --gate allows that. Fills in
 * the rest of the request, or refuses. With `dry_run` it measures no cell, and notes that it would.
 */
int gate_admit(struct request *request, bool dry_run, struct error *err);
