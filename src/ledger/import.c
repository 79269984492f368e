/*
 * Decides the machine and trust of each imported record, and stores it. Runs in the cordon process.
 */
#include "ledger/import.h"

#include <stdio.h>
#include <string.h>

#include "base/digest.h"
#include "base/host.h"
#include "base/text.h"
#include "ledger/decisions.h"
#include "ledger/field.h"

/* Tells whether records from the machine with `identity` (or NULL) may be stored under `name`. */
static bool is_free(struct db *db, const char *name, const char *identity)
{
	sqlite3_stmt *row = db_query(db, "SELECT identity FROM machines WHERE name = ?1", name);
	const bool taken = db_step(db, row) && db_peek(row, 0);

	sqlite3_reset(row);
	if (text_equal(name, LEDGER_ALL))
		return false;
	return !identity || (!taken && !text_equal(name, host_machine_name()));
}

/*
 * Returns the name to store a machine under, or NULL if none is free. Host names are not unique, so
 * a machine is matched by its identity, and a different machine with a taken name gets a suffix.
 */
static const char *choose_name(struct db *db, const char *claimed, const char *identity)
{
	sqlite3_stmt *row = db_query(
		db, "SELECT name FROM machines WHERE identity = ?1 ORDER BY name = ?2 DESC",
		identity, claimed);
	const char *known = db_step(db, row) ? db_text(row, 0) : NULL;

	sqlite3_reset(row);
	if (known)
		return known;
	if (is_free(db, ledger_name(claimed), identity))
		return ledger_name(claimed);
	const char *other = mem_printf("%.55s-%.8s", claimed, digest_key(identity ? identity : ""));

	return is_free(db, other, identity) ? other : NULL;
}

/*
 * Returns the identity to store for a remote. If another machine already has that identity, as
 * after cloning a disk, a new one is derived. Imports match machines by identity, so otherwise the
 * remote's records would pass for the other machine's wherever this ledger's export is imported.
 */
static const char *own_identity(struct db *db, const char *remote, const char *identity)
{
	sqlite3_stmt *row =
		db_query(db, "SELECT name FROM machines WHERE identity = ?1 AND name != ?2",
			 identity, remote);
	const bool taken = db_step(db, row);

	sqlite3_reset(row);
	return taken ? digest_key(mem_printf("%s %s", remote, identity)) : identity;
}

/*
 * Adds or updates the machine's row. An inventory from a file replaces a stored one only if it is
 * newer and cordon has no route to the machine. An inventory from the remote itself always does.
 */
static void store_machine(struct import *import, const char *identity, const char *inventory)
{
	if (text_equal(import->name, host_machine_name())) {
		db_register_local(&import->db);
		return;
	}
	db_change(&import->db,
		  db_query(&import->db,
			   "INSERT INTO machines (name, identity, inventory) VALUES (?1, ?2, ?3)"
			   " ON CONFLICT (name) DO UPDATE SET identity = coalesce(?2, identity),"
			   " inventory = CASE WHEN ?3 IS NOT NULL AND (?4 IS NOT NULL"
			   "  OR inventory IS NULL OR NOT json_valid(inventory)"
			   "  OR (destination IS NULL AND"
			   "  json_extract(?3, '$.at') > json_extract(inventory, '$.at')))"
			   " THEN ?3 ELSE inventory END",
			   import->name, identity, inventory, import->origin->remote));
}

int import_machine(struct import *import, json_t *record, struct error *err)
{
	const char *claimed = json_text_at(record, "name"), *remote = import->origin->remote;
	const char *identity = json_text_at(record, "identity");
	const json_t *has = json_object_get(record, "inventory");
	const char *inventory = json_is_object(has) ? json_line(has) : NULL;

	if (!claimed || !text_is_name(claimed) || (identity && !text_is_name(identity)))
		return error_set(err, "a machine's name and identity must be 1 to 64 letters, "
				      "digits and \"._-\"");
	if (inventory && strlen(inventory) > EXPORT_INVENTORY_LIMIT)
		return error_set(err, "an inventory is over the limit of %d bytes",
				 EXPORT_INVENTORY_LIMIT);
	if (remote && import->counts->machines)
		return error_set(err, "%s may speak only for itself, not for %s", remote, claimed);
	const char *name = remote ? remote : choose_name(&import->db, claimed, identity);

	if (!name)
		return error_set(err, "other machines here have the name %s; remove one", claimed);
	import->counts->machines += !text_equal(import->claimed, claimed);
	(void)snprintf(import->claimed, sizeof(import->claimed), "%s", claimed);
	(void)snprintf(import->name, sizeof(import->name), "%s", name);
	store_machine(import, remote ? own_identity(&import->db, remote, identity) : identity,
		      inventory);
	return db_put_decisions(&import->db, import->name, json_object_get(record, "decisions"),
				import->origin->signer, err);
}

static int check_machine(const struct import *import, json_t *record, struct error *err)
{
	if (!*import->claimed)
		return error_set(err, "a record comes before any machine");
	if (!import->origin->remote &&
	    !text_equal(json_text_at(record, "machine"), import->claimed))
		return error_set(err, "machine: must be %s, whose records these are",
				 import->claimed);
	return 0;
}

/*
 * A record may declare a less trusted source than its arrival implies, but never a more trusted
 * one.
 */
static enum source source_of(const struct import *import, const json_t *record)
{
	const char *claim = json_text_at(record, "source");

	if (text_equal(claim, source_names[SOURCE_HAND]))
		return SOURCE_HAND;
	return import->origin->remote && !text_equal(claim, source_names[SOURCE_IMPORTED])
		       ? SOURCE_REMOTE
		       : SOURCE_IMPORTED;
}

int import_probe(struct import *import, json_t *record, struct error *err)
{
	if (field_check_record(record, 'p', err) < 0 || check_machine(import, record, err) < 0)
		return -1;
	import->counts->probes++;
	import->counts->added += db_put_probe(&import->db, record, import->name,
					      source_of(import, record), import->origin->signer);
	return 0;
}

/* Tells whether `cell` is finished and the stored cell with the same id has a different verdict. */
static bool disputes(struct db *db, const struct cell *cell)
{
	sqlite3_stmt *row =
		db_query(db, "SELECT " DB_CELL " FROM cells WHERE id = ?1 AND machine = ?2",
			 cell->id, cell->key.machine);
	struct cell stored;
	const bool read = db_step(db, row) && db_read_cell(row, false, &stored);

	sqlite3_reset(row);
	return read && cell->finished && cell_judge(&stored).verdict != cell_judge(cell).verdict;
}

int import_cell(struct import *import, json_t *record, struct error *err)
{
	const char *claim = json_text_at(record, "verdict");
	struct cell cell;

	if (cell_from_json(record, &cell, err) < 0 || check_machine(import, record, err) < 0)
		return -1;
	const struct judgement judged = cell_judge(&cell);

	if (json_object_get(record, "verdict") && !text_equal(claim, verdict_names[judged.verdict]))
		return error_set(err, "cell %s says %.20s, but its checks give %s (%s)", cell.id,
				 claim ? claim : "no verdict", verdict_names[judged.verdict],
				 judged.reason);
	cell.key.machine = import->name;
	cell.source = source_of(import, record);
	cell.signer = import->origin->signer;
	import->counts->cells++;
	import->counts->by_hand += cell.source == SOURCE_HAND;
	import->counts->verdicts[judged.verdict]++;
	if (import->db.writing && db_put_cell(&import->db, &cell))
		import->counts->added++;
	else if (import->db.writing && !import->origin->remote)
		import->counts->disputed += disputes(&import->db, &cell);
	return 0;
}

/*
 * Rejects unknown check names. An omitted check counts as not asked, so a typo would change the
 * verdict.
 */
static int check_spelling(json_t *checks, struct error *err)
{
	const char *name;
	const json_t *check;

	json_object_foreach(checks, name, check) {
		if (text_index(check_names, name) < 0)
			return error_set(err, "checks: unknown check '%.64s'%s", name,
					 text_suggest(check_names, name));
		if (!json_object_get(check, "outcome"))
			return error_set(err, "checks: %s: must be an object with an outcome",
					 name);
	}
	return 0;
}

/* A cell that names no check set gets the first one that has all of its checks. */
static int implied_check_set(const json_t *checks)
{
	for (enum check check = CHECK_READ; check < CHECK_COUNT; check++)
		if (json_object_get(checks, check_names[check]))
			return CHECK_SET_DEEP;
	return CHECK_SET_FIRST;
}

int import_by_hand(struct import *import, json_t *record, struct error *err)
{
	if (json_is_null(json_object_get(record, "verdict")) && !json_object_get(record, "checks"))
		return 0; /* The record is a blank cell copied from a matrix. */
	if (!json_is_object(record))
		return error_set(err, "must be an object");
	if (check_spelling(json_object_get(record, "checks"), err) < 0)
		return -1;
	const bool silent = json_is_true(json_object_get(record, "silent"));
	auto_json *machine = json_pack("{sO?}", "name", json_object_get(record, "machine"));
	auto_json *whole =
		json_pack("{sb s{s{ss so?} s{ss}} s{ss}}", "finished", true, "turns", "confined",
			  "ending", "exited", "status", silent ? json_integer(0) : NULL, "control",
			  "ending", "exited", "provenance", "boundary", "supplied");

	json_object_set_new(whole, "check_set",
			    json_integer(implied_check_set(json_object_get(record, "checks"))));
	json_object_update_recursive(whole, record);
	/* The id is a hash of the record, so a repeat is stored once and an edited cell is new. */
	json_object_set_new(whole, "id",
			    json_text(mem_printf("c%.15s", digest_key(json_line(record)))));
	json_object_set_new(whole, "source", json_text(source_names[SOURCE_HAND]));
	return import_machine(import, machine, err) < 0 ? -1 : import_cell(import, whole, err);
}
