/*
 * Writes a decision down, and makes it again from its policy and evidence alone. The recorded
 * answer is only ever compared with the new one. Runs in the cordon process.
 */
#pragma once

#include "gate/answer.h"
#include "ledger/export.h"

enum { DECISION_FORMAT = 1 };

/* Where a replayed answer came from. */
struct replay {
	const char *decided_at;
	const char *signer; /* Who signed the export, or NULL. */
	bool relayed;	    /* The exporter had imported the decision from a third machine. */
	enum decision recorded;
	bool measured; /* The decision cites a cell, or its machine has one of the vendor. */
	struct strv differences; /* A phrase for each way in which the evidence contradicts it. */
};

struct vendor_answers {
	struct vendor_answer *at;
	size_t count;
	json_t *held; /* From replay_export(): a new reference to what the answers point into. */
};

/*
 * Returns a new array with this machine's decision for each vendor that is in `inventory` or has a
 * cell. A sentence is added to `skipped` for each vendor whose decision cannot be made.
 */
json_t *replay_record_all(const struct settings *settings, const json_t *inventory,
			  struct strv *skipped);
/*
 * Validates an untrusted export, and replays each decision in it. It reads nothing else. The
 * name of each machine is added to `machines`, whether or not it has a decision.
 */
int replay_export(const struct buf *bytes, const struct export_origin *origin,
		  struct vendor_answers *answers, struct strv *machines, struct error *err);
/* Replays the decisions that were imported with another machine, from its records in the ledger. */
int replay_stored(const struct machine *machine, struct vendor_answers *answers, struct error *err);
/* Returns "signed by NAME" or "unsigned", and says if the decision was relayed. */
const char *replay_signature(const struct replay *replay);
