/*
 * Decides whether a vendor may work on a machine, from the cells (measurements) in the ledger. It
 * measures nothing. The gate and `cordon decide` use the same query, so they cannot disagree about
 * a cell. Runs in the cordon process.
 */
#pragma once

#include "adapter/vendor.h"
#include "gate/effective.h"
#include "ledger/cell.h"
#include "probe/claims.h"
#include "sandbox/config/options.h"

/* The names are indexed by enum decision, and end in NULL. */
extern const char *const decision_names[];

struct decision_query {
	/*
	 * `key.machine` is NULL for this machine, where a cell counts only if it was measured here
	 * and in this domain (inside whatever confines cordon now). `key.confinement` and
	 * `key.vendor_sandbox` are ignored, and `key.version` may be NULL for any version.
	 */
	struct cell_key key;
	enum confinement confinement; /* Or CONFINEMENT_AUTO. */
	enum sandbox_choice choice;
	/* The user has the vendor's own sandbox on. SANDBOX_AUTO tries the user's setting first. */
	bool sandbox;
	bool fixed; /* cordon cannot turn the vendor's sandbox off. */
	/* The policy that decision_report_make() judges too, or NULL if it is not known. */
	const struct effective_policy *policy;
	/* Returns why a cell no longer applies, or NULL if it does. It is passed `context`. */
	const char *(*stale)(const struct cell *cell, const void *context);
	const void *context;
};

/* A vendor as it is installed on this machine. `missing` means that it is not on PATH. */
struct installed {
	const struct vendor *vendor;
	struct installation installation;
	bool missing;
};

/* Builds the query for this machine. The query keeps a pointer to `installed`. */
struct decision_query decision_query_here(const struct installed *installed,
					  const struct settings *settings,
					  const struct vendor_sandbox_state *sandbox_state);

/* The cells that answer a query for one confinement. A missing cell has no `id`. */
struct cell_lookup {
	enum decision decision;
	struct cell cell; /* The cell that permits the launch, or that prevents it. */
	/* The failed cell with the vendor's sandbox on, if `cell` is the fallback with it off. */
	struct cell collided;
};

/* Answers `query` for one confinement. Returns -1 only if the ledger cannot be read. */
int decision_lookup(const struct decision_query *query, enum confinement confinement,
		    struct cell_lookup *lookup, struct error *err);
/* Returns a phrase that gives the reason for a lookup's decision. */
const char *decision_reason(const struct cell_lookup *lookup);
/*
 * Returns the `cordon VERB` command line that selects this cell. For "run", the caller appends the
 * vendor's command.
 */
const char *decision_command(const struct cell_key *key, const char *verb);
/*
 * Whether the cell shows that the vendor's own sandbox fails on this host even in the control,
 * where cordon restricts no file. That is so wherever there are no user namespaces.
 */
bool decision_sandbox_cannot_start(const struct cell *cell);
