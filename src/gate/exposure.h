/*
 * Looks at what lies within a policy's grant on this machine. It goes by well-known names, so it
 * can miss something. Runs in the cordon process.
 */
#pragma once

#include "gate/effective.h"

enum { EXPOSURE_SEARCH_LIMIT = 200000, EXPOSURE_SECRET_LIMIT = 200 };

/*
 * Adds findings for the granted paths through which code runs unconfined, for the credentials
 * within reach, and for the likely secrets in the workspace. `request` is the one that `policy` was
 * read from.
 */
void exposure_find(const struct request *request, struct effective_policy *policy);
