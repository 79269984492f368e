/*
 * The ledger: STATE/ledger.db, which holds machines, probes and cells. Each call opens and closes
 * it, so callers may fork freely and any number of processes may write at once. A failed write is
 * `state-unwritable`. Reading makes nothing: a missing ledger reads as an empty one.
 *
 * A lookup returns 1 if it found something, 0 if not and -1 on failure. A machine is given by
 * name, where NULL and LEDGER_LOCAL mean this one.
 */
#pragma once

#include "ledger/cell.h"

#define LEDGER_LOCAL "local"
#define LEDGER_ALL "all" /* On a command line, every machine: none may take the name. */

enum { LEDGER_FORMAT = 1, LEDGER_WAIT_MS = 60000 };

/* Records or amends a cell taken here. Fills in a NULL `id`, `measured_at` or `key.machine`. */
int ledger_put_cell(struct cell *cell, struct error *err);

struct cell_query {
	const char *machine;
	const struct cell_key *key; /* Only its slot counts. NULL for every slot. */
	const char *version;	    /* NULL for any; so too the next two. */
	const char *vendor;
	const char *domain;
	bool here;    /* Only what cordon took on this machine: all that may open the gate. */
	bool history; /* Superseded cells too. */
	bool output;  /* With what the turns kept. */
};

/*
 * Appends the cells that match, slot by slot. Within a slot the one that counts comes first:
 * finished before unfinished, first-hand before imported, then the newest.
 */
int ledger_cells(const struct cell_query *query, struct cells *cells, struct error *err);
/* The first of those. */
int ledger_newest(const struct cell_query *query, struct cell *cell, struct error *err);
/* By its whole id, with its output. */
int ledger_cell(const char *id, struct cell *cell, struct error *err);
/* Appends the ids of at most `most` cells and probes that start with `prefix`. */
int ledger_ids(const char *prefix, int most, struct strv *ids, struct error *err);

/*
 * A probe is a JSON object with "id" (clock_new_id('p')) and "measured_at", and perhaps "finished"
 * (true if absent) and "domain". The rest is the prober's. Reading sets "machine", "source" and
 * "signer", and gives the caller a reference.
 */
int ledger_put_probe(const json_t *probe, struct error *err);
/* Uses the query's `machine`, `domain` and `here`, and ranks as ledger_cells() does. */
int ledger_newest_probe(const struct cell_query *query, json_t **probe, struct error *err);
int ledger_probe(const char *id, json_t **probe, struct error *err);

struct machine {
	const char *name;
	const char *identity;	 /* Random and stable; NULL until a record of its own gives it. */
	bool local;		 /* The machine that this process is on. */
	const char *destination; /* For ssh; NULL if cordon has no way there. */
	const char *error;	 /* Why the last attempt to reach it failed, or NULL. */
	const char *inventory;	 /* What it last said that it has, as JSON; see docs/formats.md. */
};

struct machines {
	struct machine *at;
	size_t count;
};

/* That for NULL and LEDGER_LOCAL; otherwise `name`. */
const char *ledger_name(const char *name);
/* This machine is always found, and comes first in the list; the others follow by name. */
int ledger_machine(const char *name, struct machine *machine, struct error *err);
int ledger_machines(struct machines *machines, struct error *err);
/* Those that a --machine value names: one, or LEDGER_ALL. An unknown name is a usage error. */
int ledger_select(const char *name, struct machines *machines, struct error *err);
/* Adds another machine, or sets its `destination` and `error`. */
int ledger_put_machine(const struct machine *machine, struct error *err);
/* Forgets another machine, with its cells and probes. Returns 0 if there was none. */
int ledger_remove_machine(const char *name, struct error *err);
