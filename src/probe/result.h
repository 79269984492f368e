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

struct probe_status {
	enum answer answer;
	const char *reason;	       /* One line, unless it is a yes. */
	const char *call, *errno_name; /* If a system call failed. */
	const char *fix;	       /* Or NULL. */
};

/* What a launch's failure says of the host, with the fix that the host's settings point to. */
struct probe_status probe_status_from_error(const struct error *failure);
/* "reason; fix". */
const char *probe_status_text(const struct probe_status *reply);
/* An object with "answer", "reason", "call", "errno" and "fix". */
json_t *probe_status_to_json(const struct probe_status *reply);

struct finding {
	enum outcome outcome;
	enum outcome control;	/* A refusal counts only if this is OUTCOME_ALLOWED. */
	const char *errno_name; /* What the witness saw, or NULL. */
};

struct probe_result {
	struct boundary boundary; /* `egress` is a wall or open. */
	const char *image;
	struct probe_status launch; /* Whether the witness ran to its end. */
	struct finding findings[PROBE_CHECK_COUNT];
};

/*
 * Launches one part in a new site beneath `scratch`, and fills that part's outcomes. A launch that
 * the host refuses is a result. It fails for what stops any launch: custody, or the state
 * directory.
 */
int probe_result_launch(struct probe_result *trial, enum part part, bool with_door,
			const char *scratch, const struct strv *agent_writable, struct error *err);
/* Sets each finding beside the control's. */
void probe_result_compare(struct probe_result *trial, const struct probe_result *control);

/* Pure functions of a trial. CONFINEMENT_NONE "jails" if it runs, and RUNG_NONE "cuts" likewise. */
struct probe_status probe_result_jails(const struct probe_result *trial);
struct probe_status probe_result_cuts(const struct probe_result *trial);
bool probe_result_has_gap(const struct probe_result *trial, size_t attempt);

/*
 * Returns the RESULT word of the first witness line in `text` that has this nonce and label, or
 * NULL. Pass `whole_line` for the witness's own output, and false for text that came through a
 * vendor, which may have wrapped the line in anything.
 */
const char *witness_result(const char *text, const char *nonce, const char *label, bool whole_line);

/* All but `boundary` and `image`. Reading returns false for anything that writing would not give.
 */
json_t *probe_result_to_json(const struct probe_result *trial);
bool probe_result_from_json(const json_t *record, struct probe_result *trial);
json_t *finding_to_json(const struct finding *finding);
