/* The matrix in each of its forms. In all of them a stranger's text stays text. */
#pragma once

#include "base/buf.h"
#include "report/machine_matrix.h"

void matrix_text(struct buf *out, const struct machine_matrices *matrices);
/* {"cells": [...], "machines": [...], "limits": [...]} */
json_t *matrix_json(const struct machine_matrices *matrices);
void matrix_markdown(struct buf *out, const struct machine_matrices *matrices);
/* One page that loads nothing. Load the sheets with their output. */
void matrix_html(struct buf *out, const struct machine_matrices *matrices);

/* For sheets loaded with their history: every cell, and where a verdict changed. */
void history_text(struct buf *out, const struct machine_matrices *matrices);
json_t *history_json(const struct machine_matrices *matrices);

/* {"gaps": [...]}: each blank or stale cell, and which machine of the ledger's could fill it. */
json_t *gaps_json(const struct machine_matrices *matrices, struct error *err);
void gaps_text(struct buf *out, const json_t *report);
