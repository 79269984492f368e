/*
 * May a vendor work on a machine? The answer is read from the ledger and measures nothing. The gate
 * and `cordon decide` ask the same question, so they cannot disagree about a cell.
 */
#pragma once

#include "adapter/vendor.h"
#include "ledger/cell.h"
#include "probe/claims.h"
#include "sandbox/config/options.h"

extern const char *const decision_names[];

struct decision_query {
	/* `machine` is NULL for this one, where only cells taken here, in this domain, count. Its
	 * `confinement` and `vendor_sandbox` are ignored, and its `version` may be NULL for any. */
	struct cell_key key;
	enum confinement confinement; /* Or CONFINEMENT_AUTO. */
	enum sandbox_choice choice;
	bool sandbox; /* The vendor's own as the user has it, which SANDBOX_AUTO tries first. */
	bool fixed;   /* cordon cannot turn that off. */
	const struct setting *egress; /* How the user has runs launched, or NULL. */
	const char
		*forbidden[2]; /* Why policy refuses a run with its sandbox off, or on; or NULL. */
	/* Why a cell no longer applies, or NULL. */
	const char *(*stale)(const struct cell *cell, const void *context);
	const void *context;
};

/* What this machine has installed: the context of decision_query_here(). */
struct installed {
	const struct vendor *vendor;
	struct installation installation;
	bool missing;
};

/* The question that `settings` and `sandbox_state` put about this machine. */
struct decision_query decision_query_here(const struct installed *installed,
					  const struct settings *settings,
					  const struct vendor_sandbox_state *sandbox_state);

/* The cells that settle a question for one confinement. A blank one has no `id`. */
struct cell_lookup {
	enum decision decision;
	struct cell cell;     /* The one that would be launched, or that is in the way. */
	struct cell collided; /* The one with the vendor's sandbox on, if `cell` replaces it. */
};

int decision_lookup(const struct decision_query *query, enum confinement confinement,
		    struct cell_lookup *lookup, struct error *err);
/* Why a standing is not a yes, or what makes it one, as a phrase. */
const char *decision_reason(const struct cell_lookup *lookup);
/* The `cordon VERB` command that picks this cell. For "run" the vendor's command must follow. */
const char *decision_command(const struct cell_key *key, const char *verb);
