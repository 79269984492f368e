/* Describes an effective policy in words. The caller escapes the text. Runs in the cordon process.
 */
#pragma once

#include "gate/effective.h"
#include "report/describe.h"

/* Returns one fact for each path and host, so a label can repeat. */
struct facts describe_policy(const struct effective_policy *policy);
/* Returns the floor's file and a fact for each of its keys, or none if there is no floor. */
struct facts describe_floor(const struct effective_policy *policy);
