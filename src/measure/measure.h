/* Taking cells. docs/measuring.md says what a cell's turns are and how each check is read. */
#pragma once

#include "adapter/vendor.h"
#include "ledger/cell.h"
#include "probe/select.h"
#include "sandbox/config/options.h"

/* What one cell is of. */
struct subject {
	const struct vendor *vendor;
	struct installation installation; /* From vendor_locate(). */
	struct boundary boundary;	  /* With no wall, its `egress` is not EGRESS_WALL. */
	bool vendor_sandbox;
	bool read_only_seat;
	const char *image;    /* For CONFINEMENT_CONTAINER. */
	struct strv launcher; /* For `proc` alone; empty for none. */
};

struct subjects {
	struct subject *at;
	size_t count;
};

struct measure_options {
	int64_t timeout_ms; /* For each turn; 0 scales the confined turn's by its control. */
	int64_t jobs;	    /* Turns at once; 0 for one a processor. */
	/* Real paths that an agent could have written: see custody_agent_writable(). No vendor's
	 * file may lie there, or in a seat, and a vendor's turn has neither on its PATH. */
	struct strv writable;
	bool masked;	       /* Turns with no file boundary cannot see those paths either. */
	struct strv read, env; /* As --read and --env, for every turn. */
	/* Also find out what a read-only seat does to each vendor, where no cell says so yet. */
	bool try_seat;
};

/*
 * Takes and records a cell for each subject, and appends them to `cells` in the same order. It
 * forks, and reports through base/progress.h. Any verdict is a success. It refuses, before any
 * turn, a vendor that fails custody. Launches that race must hold a lock of their own around it.
 */
int measure_cells(const struct subjects *subjects, const struct measure_options *options,
		  struct cells *cells, struct error *err);
/* The same for one. */
int measure_cell(const struct subject *subject, const struct measure_options *options,
		 struct cell *cell, struct error *err);

/* The check that measure_cells() starts with. */
int subject_check_custody(const struct subject *subject, const struct strv *writable,
			  struct error *err);
/* The key that a subject's cell has when this process takes it. */
struct cell_key subject_key(const struct subject *subject);
