/*
 * The one way to ask the witness (a small test program) for a check, and to read what came of it.
 * The probe calls these functions in the cordon process, and a measurement calls them in a worker.
 */
#pragma once

#include "base/buf.h"
#include "ledger/cell.h"
#include "probe/checks.h"

/* The outcome of one check, beside its outcome in the control, a launch with no confinement. */
struct finding {
	enum outcome outcome;
	enum outcome control;	/* A refusal counts only if this is OUTCOME_ALLOWED. */
	const char *errno_name; /* What the witness saw, or NULL. */
	const char *detail;	/* Why the outcome is OUTCOME_BROKEN, or NULL. */
};

/* Appends the witness's step for a check to `steps`, if the check is set up. */
void finding_ask(const struct probe_check *check, const struct probe_fixture *fixture,
		 struct buf *steps);
/*
 * Judges a check from its fixture and from the witness's `report`. `whole_line` is as for
 * witness_result(). A check that took no effect and is not in the report is OUTCOME_NOT_ASKED.
 */
struct finding finding_read(const struct probe_check *check, const struct probe_fixture *fixture,
			    const char *report, bool whole_line);

/*
 * Returns the RESULT word of the first witness line in `text` that has this nonce and label, or
 * NULL. Pass `whole_line` for the witness's own output, and false for text that came through a
 * vendor, which may have wrapped the line in anything.
 */
const char *witness_result(const char *text, const char *nonce, const char *label, bool whole_line);
