/* Maintains the ledger's table of machines. Runs in any cordon process. */
#include <string.h>

#include "base/host.h"
#include "base/text.h"
#include "ledger/db.h"

#define COLUMNS "name, identity, destination, error, inventory, rowid"

enum { NAME, IDENTITY, DESTINATION, LAST_ERROR, INVENTORY, ROWID };

const char *ledger_name(const char *name)
{
	return !name || text_equal(name, LEDGER_LOCAL) ? host_machine_name() : name;
}

void db_register_local(struct db *db)
{
	db_change(db, db_query(db,
			       "INSERT INTO machines (name, identity)"
			       " VALUES (?1, lower(hex(randomblob(16)))) ON CONFLICT (name)"
			       " DO UPDATE SET identity = excluded.identity WHERE identity IS NULL",
			       host_machine_name()));
}

static bool is_object(const char *text)
{
	auto_json *value = json_loads(text, 0, NULL);

	return json_is_object(value);
}

static bool holds_valid(sqlite3_stmt *row, int column, bool (*is_valid)(const char *text))
{
	return sqlite3_column_type(row, column) == SQLITE_TEXT && is_valid(db_peek(row, column));
}

/* Returns a column that may be null. A damaged one is reported, and reads as null. */
static const char *optional(sqlite3_stmt *row, int column, bool (*is_valid)(const char *text))
{
	const char *name = sqlite3_column_name(row, column);

	if (holds_valid(row, column, is_valid))
		return db_text(row, column);
	if (sqlite3_column_type(row, column) != SQLITE_NULL)
		db_report_damage(
			mem_printf("the %s of %s cannot be read", name, db_peek(row, NAME)),
			mem_printf("UPDATE machines SET %s = NULL", name), "machines",
			sqlite3_column_int64(row, ROWID));
	return NULL;
}

static struct machine read_machine(sqlite3_stmt *row)
{
	return (struct machine){
		.name = db_text(row, NAME),
		.identity = optional(row, IDENTITY, text_is_name),
		.local = text_equal(db_peek(row, NAME), host_machine_name()),
		.destination = optional(row, DESTINATION, is_object),
		.error = db_text(row, LAST_ERROR),
		.inventory = optional(row, INVENTORY, is_object),
	};
}

static bool find(struct db *db, const char *name, struct machine *machine)
{
	sqlite3_stmt *row = db_query(db, "SELECT " COLUMNS " FROM machines WHERE name = ?1", name);

	if (db_step(db, row)) {
		*machine = read_machine(row);
		sqlite3_reset(row);
		return true;
	}
	*machine = (struct machine){ .name = name, .local = text_equal(name, host_machine_name()) };
	return machine->local;
}

int ledger_machine(const char *name, struct machine *machine, struct error *err)
{
	struct db db;

	db_begin(&db, false);
	return db_end(&db, find(&db, ledger_name(name), machine), err);
}

void db_machines(struct db *db, struct machines *machines)
{
	struct machine local;

	find(db, host_machine_name(), &local);
	list_push(machines, local);
	sqlite3_stmt *rows =
		db_query(db, "SELECT " COLUMNS " FROM machines WHERE name IS NOT ?1 ORDER BY name",
			 local.name);

	while (db_step(db, rows)) {
		if (holds_valid(rows, NAME, text_is_name))
			list_push(machines, read_machine(rows));
		else
			db_report_damage("its name is not valid", "DELETE FROM machines",
					 "machines", sqlite3_column_int64(rows, ROWID));
	}
}

int ledger_machines(struct machines *machines, struct error *err)
{
	struct db db;

	db_begin(&db, false);
	db_machines(&db, machines);
	return db_end(&db, 0, err);
}

int ledger_select(const char *name, struct machines *machines, struct error *err)
{
	struct machine machine;

	if (text_equal(name, LEDGER_ALL))
		return ledger_machines(machines, err);
	const int found = ledger_machine(name, &machine, err);

	if (found == 0)
		return error_usage(err, "unknown machine '%.200s'; see `cordon machine list`",
				   name);
	if (found > 0)
		list_push(machines, machine);
	return found < 0 ? -1 : 0;
}

static int check_other(const char *name, struct error *err)
{
	if (text_equal(ledger_name(name), host_machine_name()))
		return error_usage(err, "'%s' is this machine; name another", ledger_name(name));
	if (!text_is_name(name) || text_equal(name, LEDGER_ALL))
		return error_usage(err,
				   "'%.200s' cannot name a machine; use 1 to 64 letters, digits "
				   "and \"._-\", other than '" LEDGER_ALL "'",
				   name);
	return 0;
}

int ledger_put_machine(const struct machine *machine, struct error *err)
{
	struct db db;

	if (check_other(machine->name, err) < 0)
		return -1;
	db_begin(&db, true);
	db_change(&db,
		  db_query(&db,
			   "INSERT INTO machines (name, destination, error) VALUES (?1, ?2, ?3)"
			   " ON CONFLICT (name) DO UPDATE SET destination = ?2, error = ?3",
			   machine->name, machine->destination, machine->error));
	return db_end(&db, 0, err);
}

int ledger_remove_machine(const char *name, struct error *err)
{
	struct db db;

	if (check_other(name, err) < 0)
		return -1;
	db_begin(&db, true);
	return db_end(&db,
		      db_change(&db, db_query(&db, "DELETE FROM machines WHERE name = ?1", name)),
		      err);
}
