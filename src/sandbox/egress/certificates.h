/*
 * Gathers the certificates that the caller trusts, and makes the run's programs trust the run's own
 * authority as well. Runs in the supervisor.
 */
#pragma once

#include "sandbox/plan/plan.h"

/* Both are PEM text that holds certificates and nothing else. */
struct certificates {
	struct buf system;
	struct buf added; /* By the caller's variables and tools' settings. */
};

/* Fills the zeroed `found`. A file that cannot be read adds nothing, and gets a note in the plan.
 */
void certificates_gather(struct plan *plan, struct certificates *found);
/* Gives the run files with `found` and `authority`, and points its variables at them. */
void certificates_install(struct plan *plan, const struct certificates *found,
			  const char *authority);
