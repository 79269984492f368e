/* The part of the gate that checks an agent once it is found. This header is private to src/gate.
 */
#pragma once

#include "gate/decision.h"

/* Sets the request's `boundary`. `has_hosts` says that the agent has hosts of its own to reach. */
int gate_choose_boundary(struct request *request, bool has_hosts, struct error *err);
/* Returns the seat of a run as the vendor `name`, or as a plain command if that is NULL. */
const char *gate_seat(const struct request *request, const char *name, struct error *err);
/* Does as gate_admit() for a request whose `argv` starts the agent `installed` directly. */
int gate_admit_agent(struct request *request, const struct installed *installed, bool dry_run,
		     struct error *err);
