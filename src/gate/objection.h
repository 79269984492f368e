/*
 * The ways in which a policy undoes a claim, whatever was measured. Each function returns a
 * sentence that names the setting, or NULL, and reads nothing but `policy`. Runs in the cordon
 * process.
 */
#pragma once

#include "gate/effective.h"

/* Why the vendor would not be jailed. */
const char *objection_to_jail(const struct effective_policy *policy);
/* Why egress would not be cut. */
const char *objection_to_egress(const struct effective_policy *policy);
/* Why secrets would not be hidden. */
const char *objection_to_secrets(const struct effective_policy *policy);
