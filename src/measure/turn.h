/* One launch on scratch files, through the same path as `cordon run`, and what it left behind. */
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
	const char *seat; /* NULL for a fresh one. */
	bool read_only_seat;
	struct trace *trace; /* Open, or NULL. */
};

struct turn_result {
	struct cell_turn record;	       /* ENDING_CUT if it never started. */
	struct cell_check checks[CHECK_COUNT]; /* Those of its errand; never CHECK_CONTROL. */
	const char *last_words;		       /* The vendor's own, on a few lines; or NULL. */
	struct strv command;
	struct strv seat_writes;
};

/* A boundary that cannot be made is a result, with `unrunnable` checks, and not a failure. */
int turn_take(const struct turn *turn, struct turn_result *result, struct error *err);
