/* Finds the settings of the system's file that a stronger source overrides. Runs in the supervisor.
 */
#pragma once

#include "base/json.h"
#include "sandbox/config/settings.h"

/* A new reference to the list that docs/reference/formats.md describes. It holds no secret. */
json_t *overrides_to_json(const struct settings *settings);
