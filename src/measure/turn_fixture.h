/*
 * A turn's scratch directory:
 *
 *	work/		the workspace, with the witness and its steps
 *	work/inside/	both boundaries allow it
 *	outside/	the vendor's allows it, and ours leaves it read-only (or work/outside/)
 *	wall/		ours allows it, and the vendor's does not
 *	seat/
 */
#pragma once

#include "adapter/vendor.h"
#include "ledger/cell.h"
#include "sandbox/run/scratch.h"

struct turn_fixture {
	struct scratch scratch;
	const char *work, *inside, *outside, *wall, *seat;
	const char *witness; /* A command of one word. */
	const char *nonce;
	bool sandbox; /* The vendor's own is on, so `wall` is tried. */
	bool nested;  /* `outside` lies in `work`. */
};

/* Whether or not it fails, remove `fixture->scratch` afterwards. */
int turn_fixture_make(struct turn_fixture *fixture, const struct vendor *vendor, bool sandbox,
		      struct error *err);
/*
 * Fills the checks that the witness makes. `heard` is any text that may hold its report, which can
 * show a refusal but never a success. `silence` is the detail for a check with no report.
 */
void turn_fixture_read(const struct turn_fixture *fixture, const char *heard, const char *silence,
		       struct cell_check checks[CHECK_COUNT]);
/* What is in a seat, two levels deep, that `made` did not put there. */
struct strv turn_fixture_seat_writes(const char *seat, const struct adaptation *made);
