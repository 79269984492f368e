/* Gives a run the settings of the user's tools, without their secrets. Runs in the supervisor. */
#pragma once

#include "sandbox/plan/plan.h"

/* Adds a copy of each file in the table of tools to the plan, and names what the copies lack. */
void tool_files_carry(struct plan *plan);
