/*
 * Runs the user's `notify` command when the run is refused a host, in the supervisor. The command
 * runs outside the boundary, so it must pass the custody check.
 */
#pragma once

#include "sandbox/net/door_protocol.h"
#include "sandbox/plan/plan.h"

enum {
	/* This many notices go out at once. After that there is one for each pause. */
	NOTIFIER_BURST = 3,
	NOTIFIER_PAUSE_MS = 10000,
	NOTIFIER_TIMEOUT_SECONDS = 30, /* The command is then killed. */
	NOTIFIER_HOST_LIMIT = 1024,    /* Further hosts get no notice. */
};

struct notifier;

/* Checks the command. Leaves `*notifier` NULL if there is none, which the other functions accept.
 */
int notifier_new(const struct request *request, struct plan *plan, struct notifier **notifier,
		 struct error *err);
/* Takes a refusal from door_on_refusal(). A repeat gets no notice. */
void notifier_hear(struct notifier *self, const struct door_report *report);
/* Returns the clock_ms() time at which notifier_serve() has a notice to send, or 0. */
int64_t notifier_due(const struct notifier *self);
void notifier_serve(struct notifier *self);
/*
 * Sends the notice that still waits, if any, and adds a note if the command is known to have
 * failed. It does not wait for a command that still runs.
 */
void notifier_finish(struct notifier *self, struct strv *notes);
