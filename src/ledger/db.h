/*
 * A connection to the ledger that holds one transaction. This header is private to src/ledger, and
 * its functions run in whichever cordon process uses the ledger. The first failure is remembered,
 * makes every later statement do nothing, and is reported by db_end().
 */
#pragma once

#include <sqlite3.h>

#include "ledger/ledger.h"

enum { DB_STATEMENT_LIMIT = 12 };

/*
 * The ORDER BY terms that decide which record counts, each followed by `order`. An index on these
 * terms, read backwards, finds that record in one seek. First-hand records of equal trust (3 or 4)
 * tie, and so rank by rowid, the order in which they were stored. A clock that was once wrong
 * therefore cannot keep an old record on top. The indexes of format 1 are built from this macro, so
 * changing it needs a migration.
 */
#define DB_RANK(order)                                                                   \
	" finished" order ", max(trust, 2)" order ","                                    \
	" CASE WHEN trust < 3 THEN julianday(measured_at) END" order ", trust" order "," \
	" CASE WHEN trust < 3 THEN id END" order

struct db {
	sqlite3 *handle; /* It is NULL when reading a ledger that does not exist yet. */
	bool writing, failed;
	struct error error;
	struct {
		const char *sql;
		sqlite3_stmt *statement;
	} prepared[DB_STATEMENT_LIMIT];
};

/* Opens the ledger and begins a transaction. Only a writer creates or migrates the database. */
void db_begin(struct db *db, bool writing);
/* Commits unless something failed, and closes. Returns `result`, or -1 if a statement failed. */
int db_end(struct db *db, int result, struct error *err);

/*
 * Prepares `sql` and binds texts, which may be NULL, to ?1, ?2 and so on. `sql` must be static,
 * because its address is the key of the statement cache.
 */
#define db_query(db, sql, ...)                                 \
	db_bind(db, sql, (const char *const[]){ __VA_ARGS__ }, \
		COUNT(((const char *const[]){ __VA_ARGS__ })))
/* Does what db_query() does, with the values in an array. */
sqlite3_stmt *db_bind(struct db *db, const char *sql, const char *const *values, size_t count);
/* Moves to the next row. Returns false at the end and after a failure. */
bool db_step(struct db *db, sqlite3_stmt *rows);
/* Runs a statement that returns no rows. Tells whether it changed any. */
bool db_change(struct db *db, sqlite3_stmt *statement);
/* Returns a column's text, which is valid until the next step, or NULL for SQL's null. */
const char *db_peek(sqlite3_stmt *rows, int column);
/* Returns a copy of a column's text, or NULL for SQL's null. */
const char *db_text(sqlite3_stmt *rows, int column);

/* Creates this machine's row, with a random identity, if it has none. */
void db_register_local(struct db *db);
/* Appends every machine: this one first, and then the others by name. */
void db_machines(struct db *db, struct machines *machines);

/*
 * These two store a validated record, unless a more trusted or more complete one has the same id.
 * They return whether the ledger changed.
 */
bool db_put_cell(struct db *db, const struct cell *cell);
bool db_put_probe(struct db *db, const json_t *probe, const char *machine, enum source source,
		  const char *signer);

/*
 * The columns that a query selects for db_read_probe() and for db_read_cell(). SQLite stores a
 * value of any type in any column, so one of them tests the types.
 */
#define DB_RECORD                                                                       \
	"machine, source, signer, record, rowid, id, domain,"                           \
	" typeof(id) = 'text' AND typeof(machine) = 'text' AND typeof(source) = 'text'" \
	" AND typeof(domain) != 'blob' AND finished IN (0, 1) AND trust IN (0, 1, 2, 3, 4)"
#define DB_CELL DB_RECORD " AND typeof(slot) = 'text', slot, vendor, version, finished"

enum db_column {
	COLUMN_MACHINE,
	COLUMN_SOURCE,
	COLUMN_SIGNER,
	COLUMN_RECORD,
	COLUMN_ROWID,
	COLUMN_ID,
	COLUMN_DOMAIN,
	COLUMN_WELL_TYPED,
	COLUMN_SLOT,
	COLUMN_VENDOR,
	COLUMN_VERSION,
	COLUMN_FINISHED,
	COLUMN_OUTPUT,
};

/* Returns the rowid of a cell or probe. A row that was stored later has a higher one. */
int64_t db_rowid(sqlite3_stmt *row);
/*
 * Reads a cell, or reports the row as damaged and returns false. Pass `output` if the column
 * `output` follows those of DB_CELL.
 */
bool db_read_cell(sqlite3_stmt *row, bool output, struct cell *cell);
/* Returns a new reference to the probe in a row, or reports the row as damaged and returns NULL. */
json_t *db_read_probe(sqlite3_stmt *row);
/* Tells the listener of a damaged row, once. `repair` is SQL that lacks only its WHERE clause. */
void db_report_damage(const char *problem, const char *repair, const char *table, int64_t rowid);
