/*
 * A machine's inventory lists its vendors (agent programs) and the confinements that work there. It
 * travels in an export, so that another ledger can tell which of that machine's cells
 * (measurements) are missing or stale. An inventory from another machine is untrusted and may be
 * NULL; whatever is malformed or beyond the limits counts as absent. Runs in the cordon process.
 */
#pragma once

#include "ledger/cell.h"

enum { INVENTORY_VENDOR_LIMIT = 128, INVENTORY_CONFINEMENT_LIMIT = 16 };

/* Whose files to hash. That is slow, though it happens only once for each version. */
enum inventory_digests {
	DIGEST_NONE,
	DIGEST_MEASURED, /* The vendors that have a cell of this machine to compare it with. */
	DIGEST_ALL,
};

/* Returns this machine's inventory as a new reference, without running any vendor. */
json_t *inventory_take(enum inventory_digests digests);
/* Returns the cheap part of this machine's inventory: all but the vendors and confinements. */
json_t *inventory_of_host(void);
/* Says why evidence from this kernel and boundary digest is stale on the machine, or NULL. */
const char *inventory_outdates(const json_t *inventory, const char *kernel, const char *boundary);
/* Says whether the machine has both the key's vendor and its confinement. */
bool inventory_has(const json_t *inventory, const struct cell_key *key);
/* Sets `stale` on another machine's cells, as stale_mark() does for this machine's. */
void inventory_mark_stale(const json_t *inventory, struct cells *cells);
/* Appends a blank for each cell that another machine lacks, as measure_blanks() does here. */
void inventory_add_blanks(const json_t *inventory, const char *machine, struct cells *cells);
