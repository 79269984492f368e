/* Reads the tools that a request offers to the scripted model, in cordon-model. */
#pragma once

#include "base/json.h"

/*
 * Returns a new array with {"name": NAME, "arguments": {NAME: TYPE}, "required": [NAME]} for each
 * tool in `tools`, a request's member in any of the four APIs. Descriptions are left out.
 */
json_t *tools_describe(const json_t *tools);
/* Tells whether `tools` offers one called `name`. */
bool tools_offer(const json_t *tools, const char *name);
