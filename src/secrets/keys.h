/* Vendors' API keys, as each profile's `keys` describes them. Runs in the supervisor or a
 * measurement worker. */
#pragma once

#include "adapter/vendor.h"

/* Returns why an agent would hold its real key with these settings and this boundary, or NULL. */
const char *keys_obstacle(const struct settings *settings, const struct boundary *boundary);
/* Returns a random key for a measurement, with a prefix that the vendor accepts. */
const char *keys_canary(const struct vendor *vendor);
/*
 * Adds `canary` to the request's credentials, for the vendor's headers in requests to `host`, and
 * returns its placeholder. The caller gives that to the vendor, and allows the host.
 */
const char *keys_withhold_canary(const struct vendor *vendor, const char *canary, const char *host,
				 struct request *request);
