/* A trial: the witness, launched in one boundary through the real launch path, and what it showed.
 */
#pragma once

#include "base/json.h"
#include "ledger/cell.h"
#include "probe/checks.h"
#include "sandbox/config/boundary.h"

/* The answer to "does it hold?". The three negatives are never merged. */
enum answer { ANSWER_NOT_ASKED, ANSWER_YES, ANSWER_REFUSED, ANSWER_BROKEN };

extern const char *const answer_names[];

struct reply {
	enum answer answer;
	const char *reason;	       /* One line, unless it is a yes. */
	const char *call, *errno_name; /* If a system call failed. */
	const char *fix;	       /* Or NULL. */
};

/* What a launch's failure says of the host, with the fix that the host's settings point to. */
struct reply reply_from_error(const struct error *failure);
/* "reason; fix". */
const char *reply_text(const struct reply *reply);
/* An object with "answer", "reason", "call", "errno" and "fix". */
json_t *reply_to_json(const struct reply *reply);

struct finding {
	enum outcome outcome;
	enum outcome control;	/* A refusal counts only if this is OUTCOME_ALLOWED. */
	const char *errno_name; /* What the witness saw, or NULL. */
};

struct trial {
	struct boundary boundary; /* `egress` is a wall or open. */
	const char *image;
	struct reply launch; /* Whether the witness ran to its end. */
	struct finding findings[ATTEMPT_COUNT];
};

/*
 * Launches one part in a new site beneath `scratch`, and fills that part's outcomes. A launch that
 * the host refuses is a result. It fails for what stops any launch: custody, or the state
 * directory.
 */
int trial_launch(struct trial *trial, enum part part, bool with_door, const char *scratch,
		 struct error *err);
/* Sets each finding beside the control's. */
void trial_compare(struct trial *trial, const struct trial *control);

/* Pure functions of a trial. CONFINEMENT_NONE "jails" if it runs, and RUNG_NONE "cuts" likewise. */
struct reply trial_jails(const struct trial *trial);
struct reply trial_cuts(const struct trial *trial);
bool trial_has_gap(const struct trial *trial, size_t attempt);

/* The result on the witness's line with this nonce and label, or NULL. */
const char *trial_said(const char *report, const char *nonce, const char *label);

/* All but `boundary` and `image`. Reading returns false for anything that writing would not give.
 */
json_t *trial_to_json(const struct trial *trial);
bool trial_from_json(const json_t *record, struct trial *trial);
json_t *finding_to_json(const struct finding *finding);
