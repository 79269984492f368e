/* Stores and reads the decisions of other machines. Runs in the cordon process. */
#include "ledger/decisions.h"

#include "base/host.h"
#include "base/text.h"
#include "ledger/db.h"

struct stored_decisions db_decisions(struct db *db, const char *machine)
{
	struct stored_decisions stored = { 0 };
	sqlite3_stmt *row =
		db_query(db, "SELECT 1 FROM sqlite_master WHERE name = ?1", "decisions");
	const bool has_table = db_step(db, row);

	sqlite3_reset(row);
	if (!has_table)
		return stored;
	row = db_query(db, "SELECT records, signer FROM decisions WHERE machine = ?1", machine);
	if (db_step(db, row))
		stored = (struct stored_decisions){ json_keep(json_loads(db_peek(row, 0), 0, NULL)),
						    db_text(row, 1) };
	sqlite3_reset(row);
	return stored;
}

int ledger_decisions(const char *machine, struct stored_decisions *stored, struct error *err)
{
	struct db db;

	db_begin(&db, false);
	*stored = db_decisions(&db, machine);
	return db_end(&db, json_array_size(stored->records) > 0, err);
}

static int check_outline(const json_t *records, struct error *err)
{
	const json_t *record;
	size_t i;

	if (!json_is_array(records) || json_array_size(records) > DECISIONS_LIMIT)
		return error_set(err, "decisions: must be a list of at most %d", DECISIONS_LIMIT);
	json_array_foreach(records, i, record) {
		const char *vendor = json_text_at(record, "vendor");

		if (!vendor || !text_is_name(vendor) || !json_text_at(record, "decided_at"))
			return error_set(err, "decision %zu lacks its vendor or decided_at", i + 1);
	}
	return 0;
}

int db_put_decisions(struct db *db, const char *machine, const json_t *records, const char *signer,
		     struct error *err)
{
	if (!records)
		return 0;
	if (check_outline(records, err) < 0)
		return -1;
	/* This machine's decisions are always made afresh. */
	if (!db->writing || !json_array_size(records) || text_equal(machine, host_machine_name()))
		return 0;
	/* The table is optional, so a ledger that has it still opens in a cordon that does not. */
	db_change(db,
		  db_bind(db,
			  "CREATE TABLE IF NOT EXISTS decisions (machine TEXT PRIMARY KEY NOT NULL"
			  " REFERENCES machines (name) ON DELETE CASCADE,"
			  " decided_at TEXT NOT NULL, signer TEXT, records TEXT NOT NULL)",
			  NULL, 0));
	db_change(db, db_query(db,
			       "INSERT INTO decisions VALUES (?1, ?2, ?3, ?4) ON CONFLICT (machine)"
			       " DO UPDATE SET decided_at = ?2, signer = ?3, records = ?4"
			       " WHERE (?3 IS NOT NULL, ?2) > (signer IS NOT NULL, decided_at)",
			       machine, json_text_at(json_array_get(records, 0), "decided_at"),
			       signer, json_line(records)));
	return 0;
}
