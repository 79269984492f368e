/*
 * A decision together with its evidence, for `cordon decide` and for choosing Slurm nodes. Each of
 * the four claims (the host can jail, the vendor is jailed, egress is cut, secrets are hidden) is
 * answered separately, by the rules in probe/claims.h and gate/objection.h. Runs in the cordon
 * process.
 */
#pragma once

#include "gate/decision.h"

enum claim_kind { CLAIM_HOST, CLAIM_VENDOR, CLAIM_EGRESS, CLAIM_SECRETS, CLAIM_COUNT };

/* Each claim's member in JSON, and its label in text. Both are indexed by enum claim_kind, and the
 * first ends in NULL. */
extern const char *const claim_keys[], *const claim_labels[];

struct gate_claim {
	enum decision decision;
	const char *text;
	/* The cell or probe that is the evidence, or NULL. A probe's version is the kernel's. */
	const char *id, *measured_at, *version;
};

struct decision_report {
	enum decision decision;
	struct cell_lookup lookup; /* The cells of the confinement that gave the best answer. */
	struct gate_claim claims[CLAIM_COUNT];
	bool below_floor;    /* The floor refuses every run, for the reason in `refusal`. */
	const char *refusal; /* Why policy forbids the configuration that passed, or NULL. */
	const char *
		objection; /* How the policy undoes the claim that the vendor is jailed, or NULL. */
	/* What must change before a measurement could settle an unknown answer, or NULL. */
	const char *obstacle;
};

/*
 * Answers `query` from the ledger. With CONFINEMENT_AUTO the answer is yes if the vendor passed
 * under any confinement, and no only if no confinement is left unmeasured.
 */
int decision_report_make(const struct decision_query *query, struct decision_report *report,
			 struct error *err);
/*
 * Fills in all of `report` but its `lookup`, from that lookup, a current `probe` record and a
 * `policy`. Either of those two may be NULL. It reads nothing else, so a decision can be made again
 * elsewhere.
 */
void decision_report_judge(const struct effective_policy *policy, const json_t *probe,
			   struct decision_report *report);
/* Returns the answer to "both?": a no outweighs an unknown, which outweighs a yes. */
enum decision decision_both(enum decision a, enum decision b);
/*
 * Returns whether all the claims in `required` hold, where bit N stands for claim N. With none, it
 * returns the report's own decision.
 */
enum decision decision_report_outcome(const struct decision_report *report, unsigned required);
/* Describes the observation that would overturn the decision, or settle an unknown one. */
const char *decision_report_falsifier(const struct decision_report *report);
