/* The nearest configuration that works, for a cell that does not. */
#pragma once

#include "ledger/cell.h"

/*
 * For a cell that does not nest: the nearest among `known` that does, or that is still unmeasured,
 * as one sentence. NULL for one that nests.
 */
const char *remedy_find(const struct cell *cell, const struct cells *known);
/* A stored remedy is as of its cell's taking. These work it out again, for a first-hand cell. */
void remedy_renew_among(struct cell *cell, const struct cells *others);
int remedy_renew(struct cell *cell, struct error *err); /* From this machine's ledger. */
