/* A decision with its evidence: the three claims, each answered by itself. */
#pragma once

#include "gate/decision.h"

enum claim_kind { CLAIM_HOST, CLAIM_VENDOR, CLAIM_EGRESS, CLAIM_COUNT };

struct gate_claim {
	enum decision decision;
	const char *text;
	/* The evidence; NULL where there is none. A probe's version is its kernel's. */
	const char *id, *measured_at, *version;
};

struct decision_report {
	enum decision decision;
	struct cell_lookup lookup; /* Of the best confinement that nests, or else of the first. */
	struct gate_claim claims[CLAIM_COUNT];
	const char *refusal; /* Why policy forbids the cell that nests, or NULL. */
};

/* With CONFINEMENT_AUTO: yes if any confinement nests, and no only if none is left unmeasured. */
int decision_report_make(const struct decision_query *query, struct decision_report *report,
			 struct error *err);
/* The observation that would overturn it, or give it an answer. */
const char *decision_report_falsifier(const struct decision_report *report);
