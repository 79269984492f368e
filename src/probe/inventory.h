/*
 * What a machine has: its vendors, and the confinements that hold there. It travels in an export,
 * so that another ledger can tell that machine's blank and stale cells. Another machine's is
 * untrusted, and may be NULL: what is malformed or past the limits counts as absent.
 */
#pragma once

#include "ledger/cell.h"

enum { INVENTORY_VENDOR_LIMIT = 128, INVENTORY_CONFINEMENT_LIMIT = 16 };

/* This machine's. `digests` reads each vendor's files, once a version. Runs no vendor. */
json_t *inventory_take(bool digests);
/* The part of that which costs nothing: all but the vendors and confinements. */
json_t *inventory_of_host(void);
/* Why a finding under this kernel and boundary digest no longer applies there, or NULL. */
const char *inventory_outdates(const json_t *inventory, const char *kernel, const char *boundary);
/* Whether the machine has both the vendor and the confinement. */
bool inventory_has(const json_t *inventory, const struct cell_key *key);
/* As stale_mark() and measure_blanks(), for the cells of another machine. */
void inventory_mark_stale(const json_t *inventory, struct cells *cells);
void inventory_add_blanks(const json_t *inventory, const char *machine, struct cells *cells);
