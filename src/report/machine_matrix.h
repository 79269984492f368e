/* The matrix, as a sheet for each machine, and what follows from it. No text here is escaped. */
#pragma once

#include "ledger/ledger.h"

struct machine_matrix {
	struct machine machine;
	struct cells cells; /* With blanks and stale marks, and a row's cells side by side. */
	json_t *probe;	    /* The newest, or NULL. Lasts until exit. */
	bool probe_is_stale;
};

struct machine_matrices {
	struct machine_matrix *at;
	size_t count;
};

/* The query's `machine` may be LEDGER_ALL. With `history`, a slot's cells are oldest first. */
int machine_matrices_load(const struct cell_query *query, struct machine_matrices *matrices,
			  struct error *err);
/* Gives one cell the stale mark and the remedy that hold now. */
int machine_matrix_renew(struct cell *cell, struct error *err);

/* The grid: a row is a vendor in one state, and a column a confinement. */
struct strv machine_matrix_columns(const struct machine_matrix *matrix);
/* Takes the row that starts at `*next`, and moves that on. Empty after the last. */
struct cells machine_matrix_row(const struct machine_matrix *matrix, size_t *next);
/* The same for all of one vendor's rows. */
struct cells machine_matrix_vendor(const struct machine_matrix *matrix, size_t *next);
/* NULL if the row has nothing there. */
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

/* The host can jail; the vendor is jailed, a row for each answer that has vendors; egress is cut.
 */
struct matrix_claims claims_of(const struct machine_matrix *matrix);

/* What a reader must not conclude, a sentence each: of one machine, and of the whole matrix. */
struct strv caveats_of(const struct machine_matrix *matrix);
struct strv caveats_overall(const struct machine_matrices *matrices);
