/*
 * The rules that turn evidence into an answer to each of the three claims: the host can jail, the
 * vendor is jailed, and egress is cut. The probe record, the gate and the reports all get their
 * answers here, so they cannot disagree. These are pure functions, called in the cordon process.
 */
#pragma once

#include "ledger/cell.h"

/* These are the keys of the three claims in a probe record's "claims" object. */
#define CLAIM_KEY_HOST "host_can_jail"
#define CLAIM_KEY_VENDORS "vendors_jailed"
#define CLAIM_KEY_EGRESS "egress_cut"

/* The answer to a claim. Missing evidence gives DECISION_UNKNOWN, never DECISION_NO. */
enum decision { DECISION_UNKNOWN, DECISION_YES, DECISION_NO };

/* Returns one claim of a probe record, borrowed, or NULL. `probe` may be NULL or malformed. */
const json_t *claims_find(const json_t *probe, const char *key);
/*
 * Answers the host or egress claim, or one confinement or rung listed under it. Only "refused" is a
 * no, since a check that was not run, or that broke, shows nothing. `entry` may be NULL.
 */
enum decision claims_probe_decision(const json_t *entry);

/* Answers the vendor claim from one cell. A blank, stale or INDETERMINATE cell gives no answer. */
enum decision claims_cell_decision(const struct cell *cell);
/*
 * Says whether a cell is evidence about its vendor. A launcher's cell is about the launcher, and a
 * cell under `none` had no confinement.
 */
bool claims_cell_counts(const struct cell *cell);
/*
 * Answers the vendor claim from all the cells of one vendor: yes if any passed, and no only if
 * every one failed. Sets `*best` to the passing cell with the most direct source, or to NULL.
 */
enum decision claims_vendor_decision(const struct cells *cells, const struct cell **best);
