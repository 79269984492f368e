/* Maintains the ledger's table of machines. Runs in any cordon process. */
#include <string.h>

#include "base/host.h"
#include "base/text.h"
#include "ledger/db.h"

#define COLUMNS "name, identity, destination, error, inventory"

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

static struct machine read_machine(sqlite3_stmt *row)
{
	return (struct machine){
		.name = db_text(row, 0),
		.identity = db_text(row, 1),
		.local = text_equal(db_peek(row, 0), host_machine_name()),
		.destination = db_text(row, 2),
		.error = db_text(row, 3),
		.inventory = db_text(row, 4),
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
	sqlite3_stmt *rows = db_query(
		db, "SELECT " COLUMNS " FROM machines WHERE name != ?1 ORDER BY name", local.name);

	while (db_step(db, rows))
		list_push(machines, read_machine(rows));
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
