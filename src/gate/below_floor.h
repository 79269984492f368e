/*
 * Tells whether a configuration is below the floor (see sandbox/config/floor.h), without making a
 * plan. A launch checks its finished plan as well. Runs in the cordon process.
 */
#pragma once

#include "adapter/vendor.h"

/* Returns what a run of `vendor` would be refused with, or NULL. */
const char *below_floor(const struct vendor *vendor, const struct request *request);
