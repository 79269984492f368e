/*
 * Formats cells (measurements) for a terminal, at most TABLE_WIDTH columns wide. Text from a vendor
 * or another machine is escaped. Runs in the cordon process.
 */
#pragma once

#include "base/buf.h"
#include "ledger/cell.h"

enum { TABLE_WIDTH = 100 };

/* Says whether to use colour: stdout is a terminal, NO_COLOR is empty, and TERM is not dumb. */
bool table_colour(void);
/*
 * Appends a line for each cell, in order and under its machine's name, with the reason for any
 * failure.
 */
void table_rows(struct buf *out, const struct cells *cells, bool colour);
/* Returns the verdicts that `cells` show, as a mask of 1 << verdict. */
unsigned int table_verdicts(const struct cells *cells);
/* Appends a line that explains each verdict in such a mask, after an empty line. */
void table_legend(struct buf *out, unsigned int verdicts);
/* Appends table_rows() and the legend for them. */
void table_cells(struct buf *out, const struct cells *cells, bool colour);
/* Returns a new object, {"cells": [...]}, without the captured output. */
json_t *table_json(const struct cells *cells);
/* Appends all that is known of one cell. Captured output and the command are not wrapped. */
void table_cell(struct buf *out, const struct cell *cell);
/* Appends `lead`, then `text`, escaped and wrapped with a hanging indent as wide as `lead`. */
void table_wrap(struct buf *out, const char *lead, const char *text);
