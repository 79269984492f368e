/*
 * Keeps the decisions that arrived with another machine's export. The ledger does not interpret
 * them: gate/replay.h makes each one again from its evidence. Runs in the cordon process.
 */
#pragma once

#include "ledger/ledger.h"

enum { DECISIONS_LIMIT = 256 }; /* For one machine. */

struct stored_decisions {
	json_t *records;    /* An array that lasts until exit, or NULL. */
	const char *signer; /* Who signed the export that held them, or NULL. */
};

struct db;

/* Looks up a machine's decisions. */
int ledger_decisions(const char *machine, struct stored_decisions *stored, struct error *err);
/* Does the same within a transaction. */
struct stored_decisions db_decisions(struct db *db, const char *machine);
/*
 * Checks the outline of an untrusted list of decisions, and stores it in place of the machine's
 * last list. An older list replaces no newer one, and an unsigned list no signed one.
 */
int db_put_decisions(struct db *db, const char *machine, const json_t *records, const char *signer,
		     struct error *err);
