/*
 * A turn is one launch on scratch files, through the same code as `cordon run`. It runs in a
 * measurement worker.
 */
#pragma once

#include "measure/measure.h"
#include "trace/trace.h"

enum turn_kind {
	TURN_WITNESS,  /* The vendor or launcher runs the witness. */
	TURN_BASELINE, /* A shell runs echo. */
	TURN_VERSION,  /* The vendor prints its version. */
};

struct turn {
	const struct subject *subject;
	const struct measure_options *options;
	enum turn_kind kind;
	struct boundary boundary;
	int64_t timeout_ms;
	const char *seat; /* The home directory, or NULL for a new one. */
	bool read_only_seat;
	/* The vendor has the shape's tools and permissions, and not those that its profile grants.
	 */
	bool as_user;
	bool withholds_key;  /* As `--secrets auto`; otherwise as `--secrets pass`. */
	struct trace *trace; /* An open trace to run the turn under, or NULL. */
};

struct turn_result {
	struct cell_turn record; /* Its ending is ENDING_CUT if it never started. */
	/* The checks that this kind of turn makes. The caller judges CHECK_CONTROL. */
	struct cell_check checks[CHECK_COUNT];
	struct cell_check reach[REACH_COUNT];
	bool lost_over_tls;	/* The key was withheld, and the vendor never reached the model. */
	const char *last_words; /* A few lines of the vendor's output, or NULL. */
	struct strv command;
	struct strv seat_writes;
};

/*
 * Runs a turn and fills in `result`. If the boundary cannot be set up, it still returns 0, with
 * every check OUTCOME_UNRUNNABLE.
 */
int turn_run(const struct turn *turn, struct turn_result *result, struct error *err);
