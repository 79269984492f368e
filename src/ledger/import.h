/* Taking in a stranger's records, one by one: the part of a bundle's reader that is not syntax. */
#pragma once

#include "base/host.h"
#include "ledger/db.h"
#include "ledger/export.h"

struct import {
	struct db db; /* Left zeroed to check without storing. */
	const struct export_origin *origin;
	struct export_counts *tally;
	/* The machine whose records follow: what they call it, and its name in this ledger. */
	char claimed[HOST_NAME_SIZE], name[HOST_NAME_SIZE];
};

int import_machine(struct import *import, json_t *record, struct error *err);
int import_probe(struct import *import, json_t *record, struct error *err);
int import_cell(struct import *import, json_t *record, struct error *err);
/* A cell that a person wrote, which names its own machine and may leave things out. */
int import_by_hand(struct import *import, json_t *record, struct error *err);
