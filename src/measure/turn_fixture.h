/*
 * The scratch directory of a turn (one launch of a measurement), which a measurement worker sets up
 * and then inspects:
 *
 *	work/		the workspace, which holds the witness (the test program) and its steps
 *	work/inside/	writable under both cordon's boundary and the vendor's own sandbox
 *	outside/	writable for the vendor's sandbox, read-only for cordon (or work/outside/)
 *	wall/		writable for cordon, but not for the vendor's sandbox
 *	home/		a stand-in for the user's own home, which is not granted
 *	seat/		the turn's home directory
 */
#pragma once

#include "adapter/vendor.h"
#include "sandbox/run/scratch.h"

struct turn_fixture {
	struct scratch scratch;
	const char *work, *inside, *outside, *wall, *home, *seat;
	const char *witness; /* The witness's path. It needs no arguments. */
	const char *hook;    /* The same program with steps of its own, for a hook or MCP server. */
	const char *nonce;
	const char *key; /* The API key that the witness looks for, or NULL. The caller sets it. */
	bool sandbox;	 /* The vendor's own sandbox is on, so a write to `wall` is tried. */
	bool nested;	 /* `outside` lies in `work`. */
};

/* Makes the directory. The caller removes `fixture->scratch` afterwards, even on failure. */
int turn_fixture_make(struct turn_fixture *fixture, const struct vendor *vendor, bool sandbox,
		      struct error *err);
/* Makes a directory inside the fixture that every user may write. */
int turn_fixture_make_open(const char *path, struct error *err);
/* Writes the steps of `witness` or `hook`. */
int turn_fixture_put_steps(const char *program, const struct buf *steps, struct error *err);
/* Lists what the vendor wrote in a seat, two levels deep, leaving out what cordon put there. */
struct strv turn_fixture_seat_writes(const char *seat, const struct adaptation *made);
