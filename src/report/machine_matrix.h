/*
 * The matrix of one machine: its cells (measurements) by vendor and confinement, and the claims and
 * caveats that follow from them. The caller must escape all text. Runs in the cordon process.
 */
#pragma once

#include "base/lifetime.h"
#include "ledger/ledger.h"

struct machine_matrix {
	struct machine machine;
	struct cells cells; /* Sorted by row, with blanks added and stale cells marked. */
	/* Current cells of copies that are installed beside those on PATH. They support no claim.
	 */
	struct cells copies;
	json_t *probe; /* The newest probe, or NULL. */
	bool probe_is_stale;
};

/* The machines of a report. Their matrices are loaded one at a time, so that a fleet's fit. */
struct machine_matrices {
	struct cell_query query;
	struct machines machines;
	struct machine_matrix first; /* It stays loaded. */
	/* For a document: this machine's configuration, or else why it could not be read. */
	const struct settings *settings;
	const char *unconfigured;
	/* For the page: when its period starts, and whether every machine was selected. */
	int64_t since;
	bool all;
};

/*
 * Selects the machines of `matrices->query`, whose `machine` may be LEDGER_ALL, and loads the
 * first. With `history`, the cells of one configuration are oldest first.
 */
int machine_matrices_open(struct machine_matrices *matrices, struct error *err);

/* One pass over the machines. Set only its first two members. */
struct matrix_walk {
	const struct machine_matrices *matrices;
	struct error *err;
	bool failed;  /* The pass ended early, for the reason in `err`. */
	size_t count; /* The matrices that it has returned. */
	struct machine_matrix current;
	struct lifetime lifetime;
};

/*
 * Returns the next machine's matrix, or NULL at the end. Each call frees all that was allocated
 * since the last (see base/lifetime.h), so keep what must outlive a machine in a JSON value.
 */
const struct machine_matrix *matrix_walk_next(struct matrix_walk *walk);
#define matrix_foreach(matrix, walk) \
	for (const struct machine_matrix *matrix; /* NOLINT */ ((matrix) = matrix_walk_next(walk));)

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
/* Notes what `matrix` covers in `seen`, which starts as an empty object. */
void caveats_note(json_t *seen, const struct machine_matrix *matrix);
/* Returns the caveats that apply to all the noted machines together. */
struct strv caveats_overall(const json_t *seen);
