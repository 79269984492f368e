/*
 * The index says which commands and npm packages each profile claims, so that a launch can find
 * its vendor without parsing every profile. This header is private to src/adapter, and its
 * functions run in the supervisor or a measurement worker.
 */
#pragma once

#include "base/json.h"
#include "base/strv.h"

/*
 * Returns a new reference to {NAME: {"commands": [...], "packages": [...]}} for `files`, which
 * holds NAME=FILE for each profile. A profile that cannot be loaded has no packages, and its
 * commands are those that can still be read from it or from the built-in profile that it hides.
 */
json_t *index_load(const struct strv *files);
