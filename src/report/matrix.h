/*
 * Writes the matrix of cells (measurements) in each output format. Every format escapes text that
 * came from a vendor or another machine. Runs in the cordon process.
 */
#pragma once

#include "base/buf.h"
#include "report/machine_matrix.h"

/* Appends a table for each machine, with the caveats. */
void matrix_text(struct buf *out, const struct machine_matrices *matrices);
/* Returns a new object: {"cells": [...], "machines": [...], "limits": [...]}. */
json_t *matrix_json(const struct machine_matrices *matrices);
/* Appends a document with each machine's claims, grid and cells. */
void matrix_markdown(struct buf *out, const struct machine_matrices *matrices);
/* Appends a page that fetches nothing. The matrices must be loaded with the turns' output. */
void matrix_html(struct buf *out, const struct machine_matrices *matrices);

/* These list every cell and each change of verdict, for matrices loaded with `history`. */
void history_text(struct buf *out, const struct machine_matrices *matrices);
json_t *history_json(const struct machine_matrices *matrices);

/*
 * Returns {"gaps": [...], "unknown_machines": [...]}, or NULL on error. Each gap is a blank or
 * stale cell, with a machine in the ledger that could measure it.
 */
json_t *gaps_json(const struct machine_matrices *matrices, struct error *err);
/* Appends the result of gaps_json() as text. */
void gaps_text(struct buf *out, const json_t *report);
