/* Evidence as one file: machines, probes and cells. docs/formats.md gives the format. */
#pragma once

#include "base/buf.h"
#include "ledger/ledger.h"

#define EXPORT_NAME "cordon-evidence"

enum {
	EXPORT_FORMAT = 1,
	EXPORT_SIZE_LIMIT = 1 << 30,
	EXPORT_RECORD_LIMIT = 16 << 20, /* Also for a whole file of cells taken by hand. */
	EXPORT_INVENTORY_LIMIT = 65536,
};

struct export_counts {
	size_t machines, probes, cells;
	size_t added;	 /* Probes and cells that an import stored. */
	size_t disputed; /* Cells that it did not, whose verdict is not the stored one's. */
	size_t by_hand;	 /* Of the cells. */
	size_t verdicts[VERDICT_LEAKS + 1]; /* Likewise. */
};

struct export_choice {
	const char *machine;   /* Only this one, which may be LEDGER_LOCAL; NULL for all. */
	const char *inventory; /* This machine's, as JSON: see probe/inventory.h. Or NULL. */
	bool is_signed;	       /* Tells readers to insist on a signature. */
};

/* Fills `out` from one snapshot of the ledger, superseded records included. */
int export_write(const struct export_choice *choice, struct buf *out, struct export_counts *tally,
		 struct error *err);

/* How a bundle arrived. Nothing in it can make its records more trusted than this says. */
struct export_origin {
	/* For a remote's answer: its name here. The bundle may then hold one machine, whose
	 * records all go under this name, whatever they say. NULL for a file. */
	const char *remote;
	const char *signer; /* Whose signature the caller has checked, or NULL. */
};

/* Reads a file within EXPORT_SIZE_LIMIT. */
int export_load(const char *path, struct buf *bytes, struct error *err);
/* Checks an untrusted bundle, or a file of cells taken by hand, and recomputes every verdict. */
int export_check(const struct buf *bytes, const struct export_origin *origin,
		 struct export_counts *tally, struct error *err);
/* Checks it likewise, and stores all of it or none. Doing so again changes nothing. */
int export_import(const struct buf *bytes, const struct export_origin *origin,
		  struct export_counts *tally, struct error *err);
