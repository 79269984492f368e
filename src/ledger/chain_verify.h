/* Checks this machine's journals against the chain and the system's log, in the cordon process. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/json.h"

enum integrity {
	INTEGRITY_INTACT,
	INTEGRITY_UNCHAINED, /* Written by a cordon that had no chain. */
	INTEGRITY_PRUNED,
	INTEGRITY_EDITED, /* This and the rest are faults. */
	INTEGRITY_REMOVED,
	INTEGRITY_REORDERED,
	INTEGRITY_UNLINKED,  /* The journal has digests, but the chain does not name it. */
	INTEGRITY_REWRITTEN, /* The record agrees with itself, but not with the system's log. */
	INTEGRITY_COUNT,
};

/* The names of enum integrity, ending in NULL. */
extern const char *const integrity_names[];

/* The key under which damage to the chain is reported if it names no run. It is no valid id. */
#define CHAIN_ITSELF "(chain)"

bool chain_is_fault(const char *integrity);
/*
 * Returns a new object from each run's id to its "integrity" and "detail", in the chain's order.
 * `log` is NULL or comes from audit_lines_read(), and adds "in_log". Returns NULL on failure.
 */
json_t *chain_verify(json_t *log, struct error *err);
