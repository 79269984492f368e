/*
 * The gate's findings in a developer's words, for the launch line and for refusals. (The gate is
 * the check that an agent was measured to work confined.) Used by the supervisor.
 */
#pragma once

#include "base/json.h"
#include "gate/decision.h"

/*
 * Describes an admitted agent, as in "codex 1.2.3, checked on this machine", from the `gate_record`
 * of its request or plan. Returns NULL for a plain command, and for a dry run that would measure.
 */
const char *summary_admitted(const char *vendor, const json_t *gate_record);
/* Says why a lookup whose decision is not DECISION_YES does not let the agent launch. */
const char *summary_obstacle(const struct cell_lookup *lookup);
