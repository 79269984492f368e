/* Stores and looks up cells and probes. Runs in any cordon process. */
#include "ledger/ledger.h"

#include "base/clock.h"
#include "base/dirs.h"
#include "base/host.h"
#include "base/text.h"
#include "ledger/db.h"
#include "ledger/field.h"

#define RANK DB_RANK(" DESC") ", rowid DESC"

/*
 * The condition on which an upsert replaces the record with the same id: the new record is more
 * trusted, or is equally trusted and either finishes the old one or amends a first-hand one.
 */
#define UNLESS_BETTER_IS_THERE                                                                  \
	" WHERE ?5 + 0 > trust OR (?5 + 0 = trust AND (?6 + 0 > finished OR (?6 + 0 = finished" \
	" AND (source = 'here' OR (source = 'remote' AND record != ?9)))))"

#define COMMON_COLUMNS "id, machine, source, signer, trust, finished, measured_at, domain, record"
#define COMMON_VALUES "?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9"

#define SELECT_CELLS                                                          \
	"SELECT " DB_RECORD ", CASE WHEN ?6 THEN output END, slot FROM cells" \
	" WHERE machine = ?1 AND (?2 IS NULL OR domain = ?2)"                 \
	" AND (NOT ?3 OR source = 'here') AND (?4 IS NULL OR version = ?4)"   \
	" AND (?5 IS NULL OR vendor = ?5)"

enum { COLUMN_MACHINE, COLUMN_SOURCE, COLUMN_SIGNER, COLUMN_RECORD, COLUMN_OUTPUT, COLUMN_SLOT };

static const char *flag(bool value)
{
	return value ? "1" : "0";
}

static const char *trust(enum source source, const char *signer)
{
	static const char *const levels[] = {
		[SOURCE_HERE] = "4",
		[SOURCE_REMOTE] = "3",
		[SOURCE_IMPORTED] = "1",
		[SOURCE_HAND] = "0",
	};

	return source == SOURCE_IMPORTED && signer ? "2" : levels[source];
}

/*
 * Moves the turns' output out of `record` and returns it. The output has its own column, because a
 * matrix reads many records and needs none of their output.
 */
static json_t *split_output(json_t *record)
{
	static const char *const kept[] = { "output", "tool_result" };
	json_t *turns = json_object(), *turn;
	const char *name;

	json_object_foreach(json_object_get(record, "turns"), name, turn) {
		json_t *moved = json_object();

		for (size_t i = 0; i < COUNT(kept); i++) {
			json_object_set(moved, kept[i], json_object_get(turn, kept[i]));
			json_object_del(turn, kept[i]);
		}
		json_object_set_new(turns, name, moved);
	}
	return turns;
}

bool db_put_cell(struct db *db, const struct cell *cell)
{
	static const char *const derived[] = { "verdict",      "reason", "silent", "stale",
					       "stale_reason", "source", "signer" };
	auto_json *record = cell_to_json(cell, true);
	auto_json *output = split_output(record);

	for (size_t i = 0; i < COUNT(derived); i++)
		json_object_del(record, derived[i]);
	return db_change(
		db,
		db_query(db,
			 "INSERT INTO cells (" COMMON_COLUMNS ", slot, vendor, version, output)"
			 " VALUES (" COMMON_VALUES ", ?10, ?11, ?12, ?13)"
			 " ON CONFLICT (id, machine) DO UPDATE"
			 " SET (" COMMON_COLUMNS ", slot, vendor, version, output)"
			 " = (" COMMON_VALUES ", ?10, ?11, ?12, ?13)" UNLESS_BETTER_IS_THERE,
			 cell->id, cell->key.machine, source_names[cell->source], cell->signer,
			 trust(cell->source, cell->signer), flag(cell->finished), cell->measured_at,
			 cell->provenance.domain, json_line(record), cell_slot(&cell->key),
			 cell->key.vendor, cell->key.version, json_line(output)));
}

int ledger_put_cell(struct cell *cell, struct error *err)
{
	struct cell checked;
	struct db db;

	if (!cell->id)
		cell->id = clock_new_id('c');
	if (!cell->measured_at)
		cell->measured_at = clock_now();
	cell->key.machine = host_machine_name();
	cell->source = SOURCE_HERE;
	cell->signer = NULL;
	/* A row that could not be read back would make the whole ledger unreadable. */
	auto_json *record = cell_to_json(cell, false);

	if (cell_from_json(record, &checked, err) < 0)
		return error_prefix(err, "cannot record the cell");
	db_begin(&db, true);
	db_register_local(&db);
	db_put_cell(&db, cell);
	return db_end(&db, 0, err);
}

/*
 * Returns a row's source as this machine sees it. Hosts that share a state directory share a
 * ledger, so a row that another host stored as "here" counts as remote.
 */
static enum source source_of(sqlite3_stmt *row)
{
	const int source = text_index(source_names, db_peek(row, COLUMN_SOURCE));

	if (source == SOURCE_HERE && !text_equal(db_peek(row, COLUMN_MACHINE), host_machine_name()))
		return SOURCE_REMOTE;
	return source < 0 ? SOURCE_HAND : (enum source)source;
}

static bool damaged(struct db *db)
{
	error_prefix(&db->error, "%s/ledger.db holds a damaged record", dirs()->state);
	error_advise(&db->error, "move it aside, and cordon starts a new ledger");
	db->failed = true;
	return false;
}

bool db_read_cell(struct db *db, sqlite3_stmt *row, bool output, struct cell *cell)
{
	auto_json *record = json_loads(db_peek(row, COLUMN_RECORD), 0, NULL);
	auto_json *kept = output ? json_loads(db_peek(row, COLUMN_OUTPUT), 0, NULL) : NULL;

	json_object_update_recursive(json_object_get(record, "turns"), kept);
	if (cell_from_json(record, cell, &db->error) < 0)
		return damaged(db);
	cell->key.machine = db_text(row, COLUMN_MACHINE);
	cell->source = source_of(row);
	cell->signer = db_text(row, COLUMN_SIGNER);
	return true;
}

static sqlite3_stmt *select_cells(struct db *db, const struct cell_query *query)
{
	const char *const values[] = {
		ledger_name(query->machine),
		query->domain,
		flag(query->here),
		query->version,
		query->vendor,
		flag(query->output),
		query->key ? cell_slot(query->key) : NULL,
	};

	if (query->here && !text_equal(*values, host_machine_name()))
		return NULL;
	if (query->key)
		return db_bind(db, SELECT_CELLS " AND slot = ?7 ORDER BY" RANK, values,
			       COUNT(values));
	return db_bind(db, SELECT_CELLS " ORDER BY slot," RANK, values, COUNT(values) - 1);
}

int ledger_cells(const struct cell_query *query, struct cells *cells, struct error *err)
{
	const char *slot = NULL;
	struct cell cell;
	struct db db;

	db_begin(&db, false);
	for (sqlite3_stmt *rows = select_cells(&db, query); db_step(&db, rows);) {
		if (!query->history && text_equal(slot, db_peek(rows, COLUMN_SLOT)))
			continue;
		slot = db_text(rows, COLUMN_SLOT);
		if (db_read_cell(&db, rows, query->output, &cell))
			list_push(cells, cell);
	}
	return db_end(&db, 0, err);
}

int ledger_newest(const struct cell_query *query, struct cell *cell, struct error *err)
{
	struct db db;

	db_begin(&db, false);
	sqlite3_stmt *row = select_cells(&db, query);

	return db_end(&db, db_step(&db, row) && db_read_cell(&db, row, query->output, cell), err);
}

int ledger_cell(const char *id, struct cell *cell, struct error *err)
{
	struct db db;

	db_begin(&db, false);
	sqlite3_stmt *row = db_query(
		&db, "SELECT " DB_RECORD ", output FROM cells WHERE id = ?1 ORDER BY trust DESC",
		id);

	return db_end(&db, db_step(&db, row) && db_read_cell(&db, row, true, cell), err);
}

int ledger_ids(const char *prefix, int most, struct strv *ids, struct error *err)
{
	struct db db;

	db_begin(&db, false);
	/* The upper bound works because '~' sorts after every character that an id can hold. */
	sqlite3_stmt *rows =
		db_query(&db,
			 "SELECT id FROM cells WHERE id >= ?1 AND id < ?2 UNION "
			 "SELECT id FROM probes WHERE id >= ?1 AND id < ?2 ORDER BY id",
			 prefix, mem_printf("%s~", prefix));

	for (; most > 0 && db_step(&db, rows); most--)
		strv_push(ids, db_text(rows, 0));
	return db_end(&db, 0, err);
}

bool db_put_probe(struct db *db, const json_t *probe, const char *machine, enum source source,
		  const char *signer)
{
	return db_change(
		db, db_query(db,
			     "INSERT INTO probes (" COMMON_COLUMNS ") VALUES (" COMMON_VALUES ")"
			     " ON CONFLICT (id, machine) DO UPDATE SET (" COMMON_COLUMNS ")"
			     " = (" COMMON_VALUES ")" UNLESS_BETTER_IS_THERE,
			     json_text_at(probe, "id"), machine, source_names[source], signer,
			     trust(source, signer),
			     flag(!json_is_false(json_object_get(probe, "finished"))),
			     json_text_at(probe, "measured_at"), json_text_at(probe, "domain"),
			     json_line(probe)));
}

int ledger_put_probe(const json_t *probe, struct error *err)
{
	struct db db;

	if (field_check_record(probe, 'p', err) < 0)
		return error_prefix(err, "cannot record the probe");
	db_begin(&db, true);
	db_register_local(&db);
	db_put_probe(&db, probe, host_machine_name(), SOURCE_HERE, NULL);
	return db_end(&db, 0, err);
}

json_t *db_read_probe(struct db *db, sqlite3_stmt *row)
{
	auto_json *probe = json_loads(db_peek(row, COLUMN_RECORD), 0, NULL);

	if (field_check_record(probe, 'p', &db->error) < 0) {
		damaged(db);
		return NULL;
	}
	json_object_set_new(probe, "machine", json_text(db_peek(row, COLUMN_MACHINE)));
	json_object_set_new(probe, "source", json_text(source_names[source_of(row)]));
	json_object_set_new(probe, "signer", json_text(db_peek(row, COLUMN_SIGNER)));
	return json_incref(probe);
}

static int end_with_probe(struct db *db, sqlite3_stmt *row, json_t **probe, struct error *err)
{
	*probe = db_step(db, row) ? db_read_probe(db, row) : NULL;
	return db_end(db, *probe != NULL, err);
}

int ledger_newest_probe(const struct cell_query *query, json_t **probe, struct error *err)
{
	const char *machine = ledger_name(query->machine);
	struct db db;

	db_begin(&db, false);
	sqlite3_stmt *row =
		db_query(&db,
			 "SELECT " DB_RECORD " FROM probes WHERE machine = ?1"
			 " AND (?2 IS NULL OR domain = ?2)"
			 " AND (NOT ?3 OR (source = 'here' AND machine = ?4))"
			 " ORDER BY" RANK " LIMIT 1",
			 machine, query->domain, flag(query->here), host_machine_name());

	return end_with_probe(&db, row, probe, err);
}

int ledger_probe(const char *id, json_t **probe, struct error *err)
{
	struct db db;

	db_begin(&db, false);
	sqlite3_stmt *row = db_query(
		&db, "SELECT " DB_RECORD " FROM probes WHERE id = ?1 ORDER BY trust DESC", id);

	return end_with_probe(&db, row, probe, err);
}
