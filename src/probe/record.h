/*
 * A probe as the ledger stores it. docs/reference/formats.md lists the fields. Runs in the cordon
 * process.
 */
#pragma once

#include "probe/cache.h"

/*
 * Probes every confinement and every rung (method of network isolation), ignoring the cache, and
 * stores the results in the cache and the ledger. `image` is for the container confinement, or
 * NULL. Returns the record as a new reference, or NULL on error.
 */
json_t *probe_machine(const char *image, struct error *err);
/*
 * Saves the cache once a boundary has been chosen. If any answer changed, it first adds a probe
 * record to the ledger.
 */
int probe_keep(struct probe_cache *cache, struct error *err);
