/*
 * A decision together with its evidence, for `cordon decide` and for choosing Slurm nodes. Each of
 * the three claims (the host can jail, the vendor is jailed, egress is cut) is answered separately,
 * by the rules in probe/claims.h. Runs in the cordon process.
 */
#pragma once

#include "gate/decision.h"

enum claim_kind { CLAIM_HOST, CLAIM_VENDOR, CLAIM_EGRESS, CLAIM_COUNT };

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
	const char *refusal; /* Why policy forbids the configuration that passed, or NULL. */
};

/*
 * Answers `query` from the ledger. With CONFINEMENT_AUTO the answer is yes if the vendor passed
 * under any confinement, and no only if no confinement is left unmeasured.
 */
int decision_report_make(const struct decision_query *query, struct decision_report *report,
			 struct error *err);
/* Describes the observation that would overturn the decision, or settle an unknown one. */
const char *decision_report_falsifier(const struct decision_report *report);
