/*
 * An export is one file of machines, probes, cells and runs, in the format that
 * docs/reference/formats.md gives. These functions write and import one, in the cordon process.
 */
#pragma once

#include <stdio.h>

#include "base/buf.h"
#include "ledger/ledger.h"

#define EXPORT_NAME "cordon-evidence"

enum {
	EXPORT_FORMAT = 2,
	/* An export without runs keeps this number, so that an older cordon reads it. */
	EXPORT_FORMAT_WITHOUT_RUNS = 1,
	EXPORT_SIZE_LIMIT = 1 << 30,
	/* This limits one line, and also a whole file of hand-written cells. */
	EXPORT_RECORD_LIMIT = 16 << 20,
	/* This much of each end of a file is checked first. It also limits the header line. */
	EXPORT_PEEK_SIZE = 65536,
	EXPORT_INVENTORY_LIMIT = 65536,
};

struct export_counts {
	size_t machines, probes, cells;
	size_t added; /* The probes and cells that an import stored. */
	/* The cells that were not stored, and whose verdict differs from the stored cell's. */
	size_t disputed;
	size_t by_hand;			    /* The cells that were written by hand. */
	size_t verdicts[VERDICT_LEAKS + 1]; /* The number of cells with each verdict. */
	size_t runs, added_runs;
	size_t faulty_runs;   /* The runs that `verify --runs` found fault with at their export. */
	size_t disputed_runs; /* The runs that are already stored with another journal. */
};

struct export_choice {
	/* The only machine to export, which may be LEDGER_LOCAL, or NULL for all. */
	const char *machine;
	/* This machine's inventory as JSON (see probe/inventory.h), or NULL. */
	const char *inventory;
	json_t *decisions; /* This machine's (see gate/replay.h), or NULL. */
	bool is_signed;	   /* Tells readers to insist on a signature. */
	bool runs;	   /* Adds the runs that started at or after `since_ms`. */
	int64_t since_ms;
};

/*
 * Writes one snapshot of the ledger to `out`, superseded records included, and holds one record in
 * memory at a time. After a failure the end line is missing, so every reader rejects the output.
 */
int export_write(const struct export_choice *choice, FILE *out, struct export_counts *counts,
		 struct error *err);
/*
 * Replaces `file` with such an export, and FILE.sig with its signature by `key`, or with nothing if
 * that is NULL. A failure to write or sign the export leaves both as they were.
 */
int export_save(const struct export_choice *choice, const char *file, const char *key,
		struct export_counts *counts, struct error *err);

/* How an export arrived. Nothing in the export can make its records more trusted than this. */
struct export_origin {
	/*
	 * The local name of the remote machine that sent the export, or NULL for a file. A remote's
	 * export may hold only one machine, and its records are all stored under this name,
	 * whatever name they give.
	 */
	const char *remote;
	/* The signer whose signature the caller has verified, or NULL. */
	const char *signer;
};

/* Reads a file within EXPORT_SIZE_LIMIT, unless its two ends already show that it is wrong. */
int export_load(const char *path, struct buf *bytes, struct error *err);
/* Validates an untrusted export or file of hand-written cells, and recomputes every verdict. */
int export_check(const struct buf *bytes, const struct export_origin *origin,
		 struct export_counts *counts, struct error *err);
/* Validates as export_check() does, and stores every record or none. A repeat changes nothing. */
int export_import(const struct buf *bytes, const struct export_origin *origin,
		  struct export_counts *counts, struct error *err);

/* `visit` is called with each record that has passed validation, and with the name of its kind. */
struct export_visitor {
	int (*visit)(const char *kind, json_t *record, void *context, struct error *err);
	void *context;
};

/* Validates as export_check() does, and shows each record of an export to `visitor`. */
int export_visit(const struct buf *bytes, const struct export_origin *origin,
		 const struct export_visitor *visitor, struct error *err);
