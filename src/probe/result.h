/*
 * A probe result says what happened when the witness (a small test program) was launched in one
 * boundary, through the same code as `cordon run`. Runs in the cordon process.
 */
#pragma once

#include "base/json.h"
#include "ledger/cell.h"
#include "probe/finding.h"
#include "sandbox/config/boundary.h"

/*
 * The answer to "does this boundary hold?". The three that are not a yes are kept apart: nobody
 * tried, the host does not allow it, or the probe or the boundary is faulty.
 */
enum answer { ANSWER_NOT_ASKED, ANSWER_YES, ANSWER_REFUSED, ANSWER_BROKEN };

extern const char *const answer_names[];

struct probe_status {
	enum answer answer;
	const char *reason;	       /* One line; NULL for a yes. */
	const char *call, *errno_name; /* The system call that failed, or NULL. */
	const char *fix;	       /* What the user can do, or NULL. */
};

/* Classifies a failed launch, and suggests a fix from the host's settings. */
struct probe_status probe_status_from_error(const struct error *failure);
/* Returns "reason; fix", or the reason alone. */
const char *probe_status_text(const struct probe_status *status);
/* Returns a new object with "answer", "reason", "call", "errno" and "fix". */
json_t *probe_status_to_json(const struct probe_status *status);

struct probe_result {
	struct boundary boundary; /* `egress` is a wall or open. */
	const char *image;
	struct probe_status launch; /* Whether the witness ran to its end. */
	struct finding findings[PROBE_CHECK_COUNT];
};

/*
 * Launches the witness for one part of the checks, in a new fixture directory under `scratch`, and
 * fills in that part's findings. A launch that the host refuses is a result, not an error. It
 * returns -1 only for what would stop any launch: a program that fails custody (the ownership and
 * permission check), or an unwritable state directory.
 */
int probe_result_launch(struct probe_result *result, enum part part, bool with_door,
			const char *scratch, const struct strv *agent_writable, struct error *err);
/* Adds the control's outcomes to `result`, and discounts refusals that the control met too. */
void probe_result_compare(struct probe_result *result, const struct probe_result *control);

/* Says whether the confinement refused writes outside. CONFINEMENT_NONE only has to run. */
struct probe_status probe_result_jails(const struct probe_result *result);
/* Says whether the wall cut the network. RUNG_NONE only has to run. */
struct probe_status probe_result_cuts(const struct probe_result *result);
/* Says whether probe_checks[index] found a gap. */
bool probe_result_has_gap(const struct probe_result *result, size_t index);

/* Returns a new object with all of the result except `boundary` and `image`. */
json_t *probe_result_to_json(const struct probe_result *result);
/* Reads such an object back. Returns false if it is incomplete or malformed. */
bool probe_result_from_json(const json_t *record, struct probe_result *result);
/* Returns a new object with "outcome", "control" and, if there is one, "errno". */
json_t *finding_to_json(const struct finding *finding);
