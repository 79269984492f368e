/* Describes an effective policy in words. The caller escapes the text. Runs in the cordon process.
 */
#pragma once

#include "gate/effective.h"
#include "report/describe.h"

/* Returns one fact for each path and host, so a label can repeat. */
struct facts describe_policy(const struct effective_policy *policy);
