/* A probe as the ledger keeps it: see docs/probe.md for its fields. */
#pragma once

#include "probe/cache.h"

/*
 * Measures every confinement and rung, from nothing, and records that in the book and the ledger.
 * `image` is for the container, or NULL. Returns a new reference.
 */
json_t *probe_machine(const char *image, struct error *err);
/* After a choice: saves the book, and records a probe in the ledger if it learnt something. */
int probe_keep(struct probe_cache *cache, struct error *err);
