/*
 * Finds the remedy for a failed cell (measurement): the nearest configuration that is known to
 * work. Runs in the cordon process.
 */
#pragma once

#include "ledger/cell.h"

/*
 * Returns one sentence that names the nearest cells in `known` with the verdict NESTS or, failing
 * that, the nearest configurations still unmeasured. Returns NULL if `cell` is blank or passed.
 */
const char *remedy_find(const struct cell *cell, const struct cells *known);
/*
 * A stored remedy dates from when its cell was measured. This works it out again from `others`,
 * unless the cell was imported or entered by hand.
 */
void remedy_renew_among(struct cell *cell, const struct cells *others);
/* Works out the remedy of a cell that was measured here again, from this machine's ledger. */
int remedy_renew(struct cell *cell, struct error *err);
