/*
 * The supervisor's side of the run's one seccomp listener. The kernel allows a process no second
 * listener, so every call that needs the supervisor has a row in one table of handlers.
 */
#pragma once

#include "sandbox/plan/plan.h"

struct broker;

/* Returns the name of the `index`th call that goes to the supervisor, or NULL after the last. */
const char *notify_call(const struct plan *plan, size_t index);
/* Supervisor: returns why it could not answer a run's calls on this host, or NULL if it can. */
const char *notify_obstacle(void);
/*
 * Supervisor: answers the call that is waiting. After a socket call it goes on answering calls for
 * 2 ms. `broker` is NULL unless the plan's rung needs one.
 */
void notify_handle(const struct plan *plan, struct broker *broker, int listener);
