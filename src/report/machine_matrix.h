/*
 * The matrix of one machine: its cells (measurements) by vendor and confinement, and the claims and
 * caveats that follow from them. The caller must escape all text. Runs in the cordon process.
 */
#pragma once

#include "ledger/ledger.h"

struct machine_matrix {
	struct machine machine;
	struct cells cells; /* Sorted by row, with blanks added and stale cells marked. */
	/* Current cells of copies that are installed beside those on PATH. They support no claim.
	 */
	struct cells copies;
	json_t *probe; /* The newest probe, or NULL. It lasts until exit. */
	bool probe_is_stale;
};

struct machine_matrices {
	struct machine_matrix *at;
	size_t count;
	/* For a document: this machine's configuration, or else why it could not be read. */
	const struct settings *settings;
	const char *unconfigured;
	/* For the page: when its period starts, and whether every machine was selected. */
	int64_t since;
	bool all;
};

/*
 * Appends a matrix for each machine that the query selects; its `machine` may be LEDGER_ALL. With
 * `history`, the cells of one configuration are oldest first.
 */
int machine_matrices_load(const struct cell_query *query, struct machine_matrices *matrices,
			  struct error *err);
/* Brings one cell's stale mark and remedy up to date. */
int machine_matrix_renew(struct cell *cell, struct error *err);

/* Returns the grid's columns, which are confinements. A row is a vendor in one configuration. */
struct strv machine_matrix_columns(const struct machine_matrix *matrix);
/* Returns the row that starts at index `*next`, and advances that. It is empty after the last. */
struct cells machine_matrix_row(const struct machine_matrix *matrix, size_t *next);
/* Does as machine_matrix_row(), but returns all of one vendor's rows together. */
struct cells machine_matrix_vendor(const struct machine_matrix *matrix, size_t *next);
/* Returns a row's cell for one confinement, or NULL. */
const struct cell *machine_matrix_cell(const struct cells *row, const char *confinement);

struct matrix_claim {
	const char *claim;
	const char *answer; /* "yes", "no" or "unmeasured". */
	const char *evidence;
};

struct matrix_claims {
	struct matrix_claim *at;
	size_t count;
};

/* Returns what a reader must not conclude from one machine's matrix, a sentence each. */
struct strv caveats_of(const struct machine_matrix *matrix);
/* Returns the caveats that apply to all the machines together. */
struct strv caveats_overall(const struct machine_matrices *matrices);
