/* Stores and looks up cells and probes. Runs in any cordon process. */
#include "ledger/ledger.h"

#include "base/clock.h"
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

#define SELECT_CELLS \
	"SELECT " DB_CELL ", CASE WHEN ?2 THEN output END FROM cells WHERE machine = ?1"

/* The damaged cells that a lookup has met. */
struct damaged_cells {
	struct damaged_cell {
		const char *slot;
		int64_t rowid;
	} * at;
	size_t count;
};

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
	/* Never store a row that could not be read back. */
	auto_json *record = cell_to_json(cell, false);

	if (cell_from_json(record, &checked, err) < 0)
		return error_prefix(err, "cannot record the cell");
	db_begin(&db, true);
	db_register_local(&db);
	db_put_cell(&db, cell);
	return db_end(&db, 0, err);
}

/*
 * Finds the rows whose machine, slot or rank is damaged, which a lookup by those columns would
 * miss. Their records say which slot they belong to. Blobs sort last, so `>= x''` selects exactly
 * the blobs.
 */
static void find_misfiled(struct db *db, const char *machine, struct damaged_cells *damaged)
{
	sqlite3_stmt *rows = db_query(
		db,
		"SELECT " DB_CELL " FROM cells WHERE rowid IN (SELECT rowid FROM cells"
		" WHERE machine = ?1 AND (slot >= x'' OR slot NOT GLOB '* * * [01][01][01] * *'"
		" OR finished != 1 OR trust NOT IN (0, 1, 2, 3, 4))"
		" UNION ALL SELECT rowid FROM cells WHERE machine >= x'')",
		machine);
	struct error ignored;
	struct cell cell;

	while (db_step(db, rows)) {
		auto_json *record = json_loads(db_peek(rows, COLUMN_RECORD), 0, NULL);

		if (!db_read_cell(rows, false, &cell) &&
		    cell_from_json(record, &cell, &ignored) == 0 &&
		    text_equal(cell.key.machine, machine))
			list_push(damaged,
				  (struct damaged_cell){ cell_slot(&cell.key), db_rowid(rows) });
	}
}

/* Only a first-hand cell that was stored after a damaged one is known to supersede it. */
static bool is_overruled(const struct damaged_cells *damaged, sqlite3_stmt *row,
			 const struct cell *cell)
{
	list_foreach(each, damaged)
		if (text_equal(each->slot, db_peek(row, COLUMN_SLOT)) &&
		    (each->rowid > db_rowid(row) || !source_is_first_hand(cell->source)))
			return true;
	return false;
}

/* This test is not in the SQL, where a damaged column would hide its row from the lookup. */
static bool matches(const struct cell_query *query, sqlite3_stmt *row, const struct cell *cell)
{
	return (!query->here || cell->source == SOURCE_HERE) &&
	       (!query->domain || text_equal(query->domain, db_peek(row, COLUMN_DOMAIN))) &&
	       (!query->version || text_equal(query->version, db_peek(row, COLUMN_VERSION))) &&
	       (!query->vendor || text_equal(query->vendor, cell->key.vendor));
}

static sqlite3_stmt *select_cells(struct db *db, const struct cell_query *query)
{
	const char *machine = ledger_name(query->machine), *output = flag(query->output);

	if (query->key)
		return db_query(db, SELECT_CELLS " AND slot = ?3 ORDER BY" RANK, machine, output,
				cell_slot(query->key));
	/* A slot starts with its vendor and a space, and '!' is the character after a space. */
	if (query->vendor)
		return db_query(db,
				SELECT_CELLS " AND slot > ?3 || ' ' AND slot < ?3 || '!'"
					     " ORDER BY slot," RANK,
				machine, output, query->vendor);
	return db_query(db, SELECT_CELLS " ORDER BY slot," RANK, machine, output);
}

/* How many cells a lookup has taken from the slot that it is reading, and of the last version. */
struct taken {
	const char *slot, *version;
	int of_slot, of_version;
};

static bool has_enough(const struct cell_query *query, const struct taken *taken, sqlite3_stmt *row)
{
	if (query->history || !text_equal(taken->slot, db_peek(row, COLUMN_SLOT)))
		return false;
	return !query->recent || taken->of_slot == LEDGER_RECENT_LIMIT ||
	       (taken->of_version == LEDGER_RECENT_VERSION_LIMIT &&
		text_equal(taken->version, db_peek(row, COLUMN_VERSION)));
}

static void count_taken(struct taken *taken, sqlite3_stmt *row, const struct cell *cell)
{
	if (!text_equal(taken->slot, db_peek(row, COLUMN_SLOT)))
		*taken = (struct taken){ .slot = db_text(row, COLUMN_SLOT) };
	if (!text_equal(taken->version, cell->key.version))
		taken->of_version = 0;
	taken->version = cell->key.version;
	taken->of_slot++;
	taken->of_version++;
}

/* Appends at most `most` of the cells that match. */
static int find_cells(const struct cell_query *query, size_t most, struct cells *cells,
		      struct error *err)
{
	struct damaged_cells damaged = { 0 };
	struct taken taken = { 0 };
	struct cell cell;
	struct db db;

	db_begin(&db, false);
	/* This reads a whole index, so a report that looks up many single slots does it only once.
	 */
	if (query->here || !query->key)
		find_misfiled(&db, ledger_name(query->machine), &damaged);
	for (sqlite3_stmt *rows = select_cells(&db, query); most && db_step(&db, rows);) {
		const void *mark = mem_mark();

		if (has_enough(query, &taken, rows))
			continue;
		if (!db_read_cell(rows, query->output, &cell)) {
			list_push(&damaged, (struct damaged_cell){ db_text(rows, COLUMN_SLOT),
								   db_rowid(rows) });
		} else if (matches(query, rows, &cell) &&
			   (query->history || !is_overruled(&damaged, rows, &cell))) {
			count_taken(&taken, rows, &cell);
			list_push(cells, cell);
			most--;
		} else {
			mem_release(mark);
		}
	}
	return db_end(&db, 0, err);
}

int ledger_cells(const struct cell_query *query, struct cells *cells, struct error *err)
{
	return find_cells(query, SIZE_MAX, cells, err);
}

int ledger_newest(const struct cell_query *query, struct cell *cell, struct error *err)
{
	struct cells found = { 0 };

	if (find_cells(query, 1, &found, err) < 0)
		return -1;
	if (found.count)
		*cell = *found.at;
	return found.count > 0;
}

int ledger_cell(const char *id, struct cell *cell, struct error *err)
{
	struct db db;

	db_begin(&db, false);
	sqlite3_stmt *row = db_query(
		&db, "SELECT " DB_CELL ", output FROM cells WHERE id = ?1 ORDER BY trust DESC", id);

	return db_end(&db, db_step(&db, row) && db_read_cell(row, true, cell), err);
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

int ledger_newest_probe(const struct cell_query *query, json_t **probe, struct error *err)
{
	int64_t last_damaged = INT64_MIN;
	struct db db;

	db_begin(&db, false);
	sqlite3_stmt *rows =
		db_query(&db, "SELECT " DB_RECORD " FROM probes WHERE machine = ?1 ORDER BY" RANK,
			 ledger_name(query->machine));

	for (*probe = NULL; !*probe && db_step(&db, rows);) {
		auto_json *read = db_read_probe(rows);
		const char *source = json_text_at(read, "source");

		if (db_rowid(rows) < last_damaged)
			continue;
		if (!read)
			last_damaged = db_rowid(rows);
		else if ((!query->here || text_equal(source, source_names[SOURCE_HERE])) &&
			 (!query->domain ||
			  text_equal(query->domain, db_peek(rows, COLUMN_DOMAIN))))
			*probe = json_incref(read);
	}
	return db_end(&db, *probe != NULL, err);
}

int ledger_probe(const char *id, json_t **probe, struct error *err)
{
	struct db db;

	db_begin(&db, false);
	sqlite3_stmt *row = db_query(
		&db, "SELECT " DB_RECORD " FROM probes WHERE id = ?1 ORDER BY trust DESC", id);

	*probe = db_step(&db, row) ? db_read_probe(row) : NULL;
	return db_end(&db, *probe != NULL, err);
}
