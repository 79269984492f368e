/* Names the parts of the user's set-up that a run cannot reach. Runs in the supervisor. */
#pragma once

#include "sandbox/plan/plan.h"

/* Adds to the plan's `left_out` each of `uses` (see struct adaptation) that is not granted. */
void reach_check(const struct text_files *uses, struct plan *plan);
