/*
 * Widens a live run's network for `cordon allow`, in the supervisor.
 *
 * A request has "run", which is the run's id, and "options", a list of [NAME, VALUE] with the names
 * of `widen_options`. With "check" it is only judged. The answer has "workdir", "config", "notes"
 * and "changes": for each option its "key" in a configuration file, its "value", and whether it is
 * "added" or the run had it already. A failure has "restart" if a new run could have the options.
 */
#pragma once

#include "sandbox/egress/door.h"
#include "sandbox/run/roster.h"

/* The most hosts that a run can have after all of its widenings. */
enum { WIDEN_HOST_LIMIT = 2048 };

struct widener {
	const struct settings *settings; /* What the run was started with. */
	const struct plan *plan;	 /* The launch's plan, and later each widened copy. */
	struct settings granted;	 /* What `cordon allow` has added since. */
	struct door *door;
	struct journal *journal;
	struct roster *roster;
};

/* The options that a request may hold, ending in NULL. Paths are always refused. */
extern const struct opt *const widen_options[];

/* A control_handler, whose `context` is a struct widener. */
json_t *widen_handle(void *context, const json_t *request);
