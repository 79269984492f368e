/*
 * The gate lets cordon launch an agent only in a configuration that has been measured to work. It
 * runs in the cordon process, before the launch.
 */
#pragma once

#include "sandbox/plan/request.h"

/*
 * Given a request's `settings`, `workdir` and `argv`, this recognises the vendor, adapts its
 * command, chooses the boundary and checks the evidence, measuring first where --gate allows that.
 * It fills in the rest of the request, or refuses. With `dry_run` it does not measure the vendor,
 * and adds a note that a real run would.
 */
int gate_admit(struct request *request, bool dry_run, struct error *err);
/* Does only the first step of gate_admit(): adds the agent's `vendors:` sections to `settings`. */
int gate_configure(struct request *request, struct error *err);
