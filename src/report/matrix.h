/*
 * Writes the matrix of cells (measurements) in each output format. Every format escapes text that
 * came from a vendor or another machine. Runs in the cordon process.
 */
#pragma once

#include <stdio.h>

#include "report/machine_matrix.h"

/* Writes a report one machine at a time. If the ledger fails meanwhile, the report has no end. */
typedef int matrix_writer(FILE *out, const struct machine_matrices *matrices, struct error *err);

/* A table for each machine, with the caveats. */
matrix_writer matrix_text;
/* {"cells": [...], "machines": [...], "limits": [...]} */
matrix_writer matrix_json;
/* A document with each machine's claims, grid and cells. */
matrix_writer matrix_markdown;
/* A page that fetches nothing. The query must ask for the turns' output. */
matrix_writer matrix_html;
/* Every cell and each change of verdict. The query must ask for `history`. */
matrix_writer history_text, history_json;
/*
 * Each blank or stale cell, with a machine in the ledger that could measure it. The JSON is
 * {"gaps": [...], "unknown_machines": [...]}.
 */
matrix_writer gaps_text, gaps_json;
