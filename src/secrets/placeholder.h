/*
 * Placeholders, which a run holds in place of credentials. Clients check a key's prefix or parse a
 * token, so a placeholder has the shape of the real value. Runs in the supervisor.
 */
#pragma once

#include "base/json.h"

/*
 * Returns a placeholder with a random middle. Of `real` it keeps only the length, the form of a
 * JWT, and a prefix that is well known or among `prefixes`.
 */
const char *placeholder_for(const char *real, const struct strv *prefixes);
/* Returns a placeholder that is the same for every call with this `prefix` and `seed`. */
const char *placeholder_fixed(const char *prefix, const char *seed);
/* Returns a JWT with `claims` (which it changes), a distant expiry and no valid signature. */
const char *placeholder_jwt(json_t *claims, const char *seed);
/* Returns a new reference to the claims of `token`, or NULL if that is no JWT. */
json_t *placeholder_jwt_claims(const char *token);
