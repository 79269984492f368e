/*
 * Validates and stores the records of an untrusted export, after export_read.c has parsed them.
 * This header is private to src/ledger, and its functions run in the cordon process.
 */
#pragma once

#include "base/host.h"
#include "ledger/db.h"
#include "ledger/export.h"

#define NOT_EVIDENCE "neither an export nor a file of cells"

struct import {
	struct db db; /* Leave it zeroed to validate without storing. */
	const struct export_origin *origin;
	struct export_counts *counts;
	const struct export_visitor *visitor; /* Or NULL. */
	json_t *runs; /* The runs to store once all is valid, or NULL to store none. */
	/* The machine whose records follow: its name in the export, and its name in this ledger. */
	char claimed[HOST_NAME_SIZE], name[HOST_NAME_SIZE];
};

/* Imports a machine, to which the probes and cells that follow belong. */
int import_machine(struct import *import, json_t *record, struct error *err);
/* Imports a probe of the current machine. */
int import_probe(struct import *import, json_t *record, struct error *err);
/* Imports a cell of the current machine. Fails if its stated verdict disagrees with its checks. */
int import_cell(struct import *import, json_t *record, struct error *err);
/* Imports a hand-written cell, which names its own machine and may omit fields. */
int import_by_hand(struct import *import, json_t *record, struct error *err);

/* Imports a file of hand-written cells. With `store`, it begins the transaction. */
int cells_file_read(struct import *import, const char *start, const char *end, bool store,
		    struct error *err);
/* Fails if no valid file of cells can start with these bytes. */
int cells_file_check_start(const char *start, const char *end, struct error *err);
