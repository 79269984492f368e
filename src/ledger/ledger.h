/*
 * The ledger is the SQLite database STATE/ledger.db, which holds machines, probes and cells
 * (measurements). It is used by the cordon process and by measurement workers. Each call opens and
 * closes it, so callers may fork freely and any number of processes may write at once. A failed
 * write is the refusal `state-unwritable`. Reading does not create a ledger: a missing one reads as
 * empty.
 *
 * A lookup returns 1 if it found something, 0 if not and -1 on failure. A machine is given by name,
 * where NULL and LEDGER_LOCAL mean this one.
 *
 * A damaged row is reported and passed over. It may have overruled the records that it outranks, so
 * none of them takes its place: there is no result until cordon has measured or probed again.
 */
#pragma once

#include "ledger/cell.h"

#define LEDGER_LOCAL "local"
/* On a command line this means every machine, so no machine may have the name. */
#define LEDGER_ALL "all"

enum { LEDGER_FORMAT = 1, LEDGER_WAIT_MS = 60000 };
/* How many cells of one slot count as recent: in all, and in a row of one version. */
enum { LEDGER_RECENT_LIMIT = 64, LEDGER_RECENT_VERSION_LIMIT = 8 };

/* Registers `sink`, which receives one message for each damaged row that this process meets. */
void ledger_listen(void (*sink)(const char *text));

/* Stores or amends a cell measured here. Sets `key.machine`, and a NULL `id` or `measured_at`. */
int ledger_put_cell(struct cell *cell, struct error *err);

struct cell_query {
	const char *machine;
	/* Only cells in this key's slot match; see cell_slot(). NULL matches every slot. */
	const struct cell_key *key;
	const char *version; /* For this member and the next two, NULL matches anything. */
	const char *vendor;
	const char *domain;
	/* Match only what cordon measured on this machine, as the launch gate requires. */
	bool here;
	bool history; /* Include superseded cells. */
	/* Include the newest superseded cells too, up to the LEDGER_RECENT limits. */
	bool recent;
	bool output; /* Include the turns' output. */
};

/*
 * Appends the cells that match, slot by slot. Within a slot the one that counts comes first:
 * finished before unfinished, first-hand before imported, then the newest.
 */
int ledger_cells(const struct cell_query *query, struct cells *cells, struct error *err);
/* Looks up the first cell that ledger_cells() would append. */
int ledger_newest(const struct cell_query *query, struct cell *cell, struct error *err);
/* Looks up a cell by its whole id, with its output. */
int ledger_cell(const char *id, struct cell *cell, struct error *err);
/* Appends the ids of at most `most` cells and probes that start with `prefix`. */
int ledger_ids(const char *prefix, int most, struct strv *ids, struct error *err);

/*
 * Stores a probe made here. A probe is a JSON object with "id" (from clock_new_id('p')) and
 * "measured_at", and optionally "finished" (true if absent) and "domain". The ledger does not
 * interpret its other members. The lookups below set "machine", "source" and "signer", and give the
 * caller a new reference.
 */
int ledger_put_probe(const json_t *probe, struct error *err);
/* Looks up a probe by the query's `machine`, `domain` and `here`, ranked as in ledger_cells(). */
int ledger_newest_probe(const struct cell_query *query, json_t **probe, struct error *err);
/* Looks up a probe by its whole id. */
int ledger_probe(const char *id, json_t **probe, struct error *err);

struct machine {
	const char *name;
	/* A random, stable id. It is NULL until the machine's own records supply it. */
	const char *identity;
	bool local; /* This process runs on the machine. */
	/* How to reach it, from route_store(), or NULL if there is no route. */
	const char *destination;
	const char *error; /* Why the last attempt to reach it failed, or NULL. */
	/* The JSON inventory that it last sent; see docs/reference/formats.md. */
	const char *inventory;
};

struct machines {
	struct machine *at;
	size_t count;
};

/* Returns this machine's name for NULL and LEDGER_LOCAL, and otherwise `name`. */
const char *ledger_name(const char *name);
/* Looks up a machine by name. This machine is always found. */
int ledger_machine(const char *name, struct machine *machine, struct error *err);
/* Appends every machine: this one first, and then the others by name. */
int ledger_machines(struct machines *machines, struct error *err);
/*
 * Appends the machine that --machine names, or all for LEDGER_ALL. An unknown name is a usage
 * error.
 */
int ledger_select(const char *name, struct machines *machines, struct error *err);
/* Adds another machine, or sets its `destination` and `error`. */
int ledger_put_machine(const struct machine *machine, struct error *err);
/* Forgets another machine, with its cells and probes. Returns 0 if there was none. */
int ledger_remove_machine(const char *name, struct error *err);
