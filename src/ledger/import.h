/* Taking in a stranger's records, one by one: the part of a bundle's reader that is not syntax. */
#pragma once

#include "base/host.h"
#include "ledger/export.h"
#include "ledger/db.h"

struct intake {
	struct db db; /* Left zeroed to check without storing. */
	const struct bundle_origin *origin;
	struct bundle_tally *tally;
	/* The machine whose records follow: what they call it, and its name in this ledger. */
	char claimed[HOST_NAME_SIZE], name[HOST_NAME_SIZE];
};

int intake_machine(struct intake *intake, json_t *record, struct error *err);
int intake_probe(struct intake *intake, json_t *record, struct error *err);
int intake_cell(struct intake *intake, json_t *record, struct error *err);
/* A cell that a person wrote, which names its own machine and may leave things out. */
int intake_by_hand(struct intake *intake, json_t *record, struct error *err);
