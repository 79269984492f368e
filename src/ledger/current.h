/*
 * Chooses among the cells (measurements) that one configuration has had. The newest is not always
 * the one that applies: a vendor can be rolled back, or installed twice. The gate, `cordon decide`
 * and the reports all choose here, so they cite the same cell. Runs in the cordon process.
 */
#pragma once

#include "ledger/ledger.h"

/* Sets `stale` on each cell that no longer applies. */
typedef void stale_marker(struct cells *cells, const void *context);

/*
 * Marks the stale ones among `cells`, which `query` found, and replaces each of those by the newest
 * earlier cell of its configuration that still applies, if there is one.
 */
int current_choose(const struct cell_query *query, stale_marker *mark, const void *context,
		   struct cells *cells, struct error *err);
/* Does ledger_cells() and current_choose() for this machine, by the vendors that are on PATH. */
int current_cells(const struct cell_query *query, struct cells *cells, struct error *err);
/*
 * Appends the cells of this machine that are not among `shown`, and that still apply to a copy of
 * their vendor other than the one on PATH. That copy's path is the first word of a cell's
 * `command`.
 */
int current_other_copies(const struct cells *shown, struct cells *copies, struct error *err);
