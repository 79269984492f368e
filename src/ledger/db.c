/* Opens, migrates and queries the ledger's SQLite database. Runs in any cordon process. */
#include "ledger/db.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/dirs.h"
#include "base/path.h"
#include "ledger/volume.h"

#define RECORD_COLUMNS                                                         \
	"id TEXT NOT NULL,"                                                    \
	" machine TEXT NOT NULL REFERENCES machines (name) ON DELETE CASCADE," \
	" source TEXT NOT NULL, signer TEXT, trust INTEGER NOT NULL,"          \
	" finished INTEGER NOT NULL, measured_at TEXT NOT NULL, domain TEXT"
#define RANK_COLUMNS DB_RANK("")

/* Entry N migrates a ledger from format N to N + 1. Never edit an entry that was released. */
static const char *const migrations[LEDGER_FORMAT] = {
	"CREATE TABLE machines (name TEXT PRIMARY KEY NOT NULL, identity TEXT, destination TEXT,"
	" error TEXT, inventory TEXT);"
	"CREATE INDEX machines_by_identity ON machines (identity);"
	"CREATE TABLE probes (" RECORD_COLUMNS ", record TEXT NOT NULL, UNIQUE (id, machine));"
	"CREATE INDEX probes_by_machine ON probes (machine," RANK_COLUMNS ");"
	"CREATE TABLE cells (" RECORD_COLUMNS ", slot TEXT NOT NULL, vendor TEXT NOT NULL,"
	" version TEXT, record TEXT NOT NULL, output TEXT NOT NULL, UNIQUE (id, machine));"
	"CREATE INDEX cells_by_slot ON cells (machine, slot DESC," RANK_COLUMNS ");",
};

static const char *db_path(void)
{
	return path_join(dirs()->state, "ledger.db");
}

static bool fail(struct db *db)
{
	const int code = sqlite3_errcode(db->handle);

	if (db->failed)
		return false;
	db->failed = true;
	error_set(&db->error, "%s: %s", db_path(), sqlite3_errmsg(db->handle));
	if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT || code == SQLITE_ERROR)
		error_advise(&db->error, "move it aside, and cordon starts a new ledger");
	else if (code == SQLITE_BUSY)
		error_advise(&db->error, "another process has held it for %d s; try again",
			     LEDGER_WAIT_MS / 1000);
	else if (db->writing)
		dirs_unwritable(&db->error);
	return false;
}

static bool execute(struct db *db, const char *sql)
{
	return !db->failed &&
	       (sqlite3_exec(db->handle, sql, NULL, NULL, NULL) == SQLITE_OK || fail(db));
}

static void disconnect(struct db *db)
{
	for (size_t i = 0; i < DB_STATEMENT_LIMIT; i++)
		sqlite3_finalize(db->prepared[i].statement);
	memset(db->prepared, 0, sizeof(db->prepared));
	sqlite3_close(db->handle);
	db->handle = NULL;
}

/* Returns the ledger's format, which is 0 for an empty database and after a failure. */
static int format_of(struct db *db)
{
	sqlite3_stmt *row = db_bind(db, "PRAGMA user_version", NULL, 0);
	const int format = db_step(db, row) ? sqlite3_column_int(row, 0) : 0;

	sqlite3_reset(row);
	if (format >= 0 && format <= LEDGER_FORMAT)
		return format;
	db->failed = true;
	error_set(&db->error, "%s has a newer format (%d) than %d; upgrade cordon to use it",
		  db_path(), format, LEDGER_FORMAT);
	return 0;
}

static int connect_to(struct db *db, const char *name, int flags)
{
	if (sqlite3_open_v2(name, &db->handle, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
		fail(db);
	else
		sqlite3_busy_timeout(db->handle, LEDGER_WAIT_MS);
	return format_of(db);
}

/*
 * Sets the journal mode, retrying while the database is busy. SQLite's busy timeout does not cover
 * the lock that this pragma takes, and concurrent first launches compete for that lock.
 */
static void set_journal(struct db *db, const char *pragma)
{
	const int64_t deadline = clock_ms() + LEDGER_WAIT_MS;
	int code;

	while ((code = sqlite3_exec(db->handle, pragma, NULL, NULL, NULL)) == SQLITE_BUSY &&
	       clock_ms() < deadline)
		poll(NULL, 0, 2);
	if (code != SQLITE_OK)
		fail(db);
}

static void begin_writing(struct db *db)
{
	db->failed = !dirs_state("", &db->error);
	if (db->failed)
		return;
	const bool shared = volume_is_shared(dirs()->state);
	const bool fresh = !connect_to(db, db_path(), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);

	if (db->failed)
		return;
	/* A write-ahead log lets readers and a writer overlap, but only on one host. */
	if (shared)
		set_journal(db, "PRAGMA journal_mode = DELETE");
	else if (fresh)
		set_journal(db, "PRAGMA journal_mode = WAL");
	if (!shared)
		execute(db, "PRAGMA synchronous = NORMAL");
	/* Up to 16 MiB of cache, so that a large import keeps its indexes in memory. */
	execute(db, "PRAGMA cache_size = -16384; PRAGMA foreign_keys = ON; BEGIN IMMEDIATE");
	/*
	 * Read the format again under the lock, since another process may have migrated the ledger.
	 */
	for (int format = format_of(db); format < LEDGER_FORMAT; format++)
		execute(db,
			mem_printf("%s PRAGMA user_version = %d", migrations[format], format + 1));
}

static const char *immutable_uri(void)
{
	struct buf uri = { 0 };

	buf_puts(&uri, "file:");
	for (const char *at = db_path(); *at; at++)
		buf_printf(&uri, "%%%02x", (unsigned char)*at);
	buf_puts(&uri, "?immutable=1");
	return buf_text(&uri);
}

static bool is_empty(const char *suffix)
{
	struct stat status;

	return stat(mem_printf("%s%s", db_path(), suffix), &status) < 0 || !status.st_size;
}

static void begin_reading(struct db *db)
{
	struct stat status;

	if (stat(db_path(), &status) < 0 && (errno == ENOENT || errno == ENOTDIR))
		return;
	int format = connect_to(db, db_path(), SQLITE_OPEN_READWRITE);

	/*
	 * SQLite creates files beside the database even to read it, which fails on a full or
	 * read-only disk. If both logs are empty, the main file holds the whole ledger and can be
	 * opened as immutable, which creates nothing.
	 */
	if (db->failed && is_empty("-wal") && is_empty("-journal")) {
		disconnect(db);
		db->failed = false;
		format = connect_to(db, immutable_uri(), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
	}
	if (format)
		execute(db, "BEGIN");
	else
		disconnect(db);
}

void db_begin(struct db *db, bool writing)
{
	*db = (struct db){ .writing = writing };
	if (writing)
		begin_writing(db);
	else
		begin_reading(db);
}

int db_end(struct db *db, int result, struct error *err)
{
	if (db->writing && result >= 0)
		execute(db, "COMMIT");
	disconnect(db);
	if (!db->failed)
		return result;
	*err = db->error;
	return -1;
}

sqlite3_stmt *db_bind(struct db *db, const char *sql, const char *const *values, size_t count)
{
	size_t i = 0;

	if (db->failed || !db->handle)
		return NULL;
	while (i + 1 < DB_STATEMENT_LIMIT && db->prepared[i].sql && db->prepared[i].sql != sql)
		i++;
	sqlite3_stmt **statement = &db->prepared[i].statement;

	if (db->prepared[i].sql != sql) {
		sqlite3_finalize(*statement);
		db->prepared[i].sql = sql;
		if (sqlite3_prepare_v2(db->handle, sql, -1, statement, NULL) != SQLITE_OK) {
			fail(db);
			return NULL;
		}
	}
	sqlite3_reset(*statement);
	for (size_t n = 0; n < count; n++)
		if (sqlite3_bind_text(*statement, (int)n + 1, values[n], -1, SQLITE_STATIC) !=
		    SQLITE_OK)
			fail(db);
	return *statement;
}

bool db_step(struct db *db, sqlite3_stmt *rows)
{
	const int code = rows && !db->failed ? sqlite3_step(rows) : SQLITE_DONE;

	return code == SQLITE_ROW || (code != SQLITE_DONE && fail(db));
}

bool db_change(struct db *db, sqlite3_stmt *statement)
{
	db_step(db, statement);
	return statement && !db->failed && sqlite3_changes(db->handle) > 0;
}

const char *db_peek(sqlite3_stmt *rows, int column)
{
	return (const char *)sqlite3_column_text(rows, column);
}

const char *db_text(sqlite3_stmt *rows, int column)
{
	const char *text = db_peek(rows, column);

	return text ? mem_dup(text) : NULL;
}
