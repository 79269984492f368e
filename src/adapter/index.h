/*
 * The index says which commands and npm packages each profile claims, so that a launch can find
 * its vendor without parsing every profile. This header is private to src/adapter, and its
 * functions run in the supervisor or a measurement worker.
 */
#pragma once

#include "base/json.h"
#include "base/strv.h"

/*
 * Returns a new reference to an array with {"commands": [...], "packages": [...], "unknown": BOOL}
 * for each NAME=FILE in `files`. A profile that cannot be loaded has no packages, and its commands
 * are those that can still be read from it. It is "unknown" if there are none.
 */
json_t *index_load(const struct strv *files);
