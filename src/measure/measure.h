/*
 * Measures whether a vendor (an agent program) works inside a boundary. The record of one
 * measurement is a cell. docs/measuring.md describes the launches, called turns, and how each check
 * is read. The cordon process calls these functions, and forks measurement workers for the turns.
 */
#pragma once

#include "adapter/vendor.h"
#include "ledger/cell.h"
#include "probe/select.h"
#include "sandbox/config/options.h"

/* A subject is what one cell measures: a vendor in one boundary and configuration. */
struct subject {
	const struct vendor *vendor;
	struct installation installation; /* From vendor_locate(). */
	struct boundary boundary;	  /* `egress` is EGRESS_WALL only if there is a wall. */
	bool vendor_sandbox;
	bool read_only_seat;
	struct policy_shape policy;
	const char *image;    /* For CONFINEMENT_CONTAINER. */
	struct strv launcher; /* Only the vendor `proc` has one; otherwise empty. */
};

struct subjects {
	struct subject *at;
	size_t count;
};

struct measure_options {
	/*
	 * The deadline of each turn. With 0, the confined turn's is scaled from the control's time.
	 */
	int64_t timeout_ms;
	/*
	 * If not 0, the measurement is refused when the vendor takes this long to print its
	 * version. A run's --timeout goes here, since a short deadline on the turns would spoil the
	 * cell.
	 */
	int64_t patience_ms;
	int64_t jobs; /* How many turns run at once; 0 for the default of pool_run(). */
	/*
	 * Real paths that an agent could have written: see custody_agent_writable(). A vendor's
	 * files may not be under these paths or in a seat (an agent's persistent home), and such
	 * directories are removed from a turn's PATH.
	 */
	struct strv writable;
	bool masked;	       /* Hide those paths from turns with no file confinement too. */
	struct strv read, env; /* As --read and --env, for every turn. */
	/* Also test each vendor with a read-only seat, unless a cell already has the answer. */
	bool try_seat;
	/* If set, the cordon process calls it as each cell is finished, the `done`th of `total`. */
	void (*finished)(const struct cell *cell, size_t done, size_t total);
};

/*
 * Measures and records a cell for each subject, and appends them to `cells` in the same order. It
 * forks, and reports progress through base/progress.h. It returns 0 whatever the verdicts are. A
 * vendor that fails custody (the ownership and permission check) is refused before any turn.
 * Launches that could race must hold a lock of their own around the call.
 */
int measure_cells(const struct subjects *subjects, const struct measure_options *options,
		  struct cells *cells, struct error *err);
/* Does as measure_cells() for a single subject. */
int measure_cell(const struct subject *subject, const struct measure_options *options,
		 struct cell *cell, struct error *err);

/* Checks the custody of a subject's files, as measure_cells() does first. */
int subject_check_custody(const struct subject *subject, const struct strv *writable,
			  struct error *err);
/* Returns the key that a subject's cell has when this process measures it. */
struct cell_key subject_key(const struct subject *subject);
