/*
 * Turns rows of the ledger into cells and probes, and reports the rows that are damaged. Runs in
 * any cordon process.
 */
#include <unistd.h>

#include "base/dirs.h"
#include "base/host.h"
#include "base/path.h"
#include "base/text.h"
#include "ledger/db.h"
#include "ledger/field.h"

static struct {
	void (*sink)(const char *text);
	pid_t pid;
	json_t *said; /* Its keys are the repairs that this process has already suggested. */
} listener;

void ledger_listen(void (*sink)(const char *text))
{
	listener.sink = sink;
	listener.pid = getpid();
	listener.said = json_keep(json_object());
}

void db_report_damage(const char *problem, const char *repair, const char *table, int64_t rowid)
{
	const char *sql = mem_printf("%s WHERE rowid = %lld", repair, (long long)rowid);
	struct strv command = { 0 };

	/* A forked worker stays silent, because it cannot know what its siblings have said. */
	if (!listener.sink || listener.pid != getpid() || json_object_get(listener.said, sql))
		return;
	json_object_set_new(listener.said, sql, json_null());
	strv_add(&command, "sqlite3", path_join(dirs()->state, "ledger.db"), sql, NULL);
	listener.sink(mem_printf("ignoring a damaged record in the ledger (%s, row %lld): %s; to "
				 "remove it, run: %s",
				 table, (long long)rowid, problem, text_command(&command)));
}

int64_t db_rowid(sqlite3_stmt *row)
{
	return sqlite3_column_int64(row, COLUMN_ROWID);
}

/* Deleting a row lets the one before it count again, so the advice is to replace it first. */
static void report(sqlite3_stmt *row, const char *table, const char *verb, const struct error *why)
{
	const char *id = db_peek(row, COLUMN_ID);

	db_report_damage(mem_printf("%.64s: %s; if it was the newest of its kind, first replace it "
				    "with `cordon %s`",
				    id ? id : "no id", why->text, verb),
			 mem_printf("DELETE FROM %s", table), table, db_rowid(row));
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
	return (enum source)source;
}

/* Tells whether a column holds `text`. A record's texts are clipped, and a column's are not. */
static bool holds(sqlite3_stmt *row, int column, const char *text)
{
	const char *stored = db_peek(row, column);

	if (!stored || !text)
		return stored == text;
	return text_equal(stored, text) || text_equal(field_clip(stored, CELL_TEXT_LIMIT), text);
}

static json_t *read_record(sqlite3_stmt *row, char kind, struct error *err)
{
	auto_json *record = json_loads(db_peek(row, COLUMN_RECORD), 0, NULL);

	if (!json_is_object(record))
		error_set(err, "it is not a JSON object");
	else if (!sqlite3_column_int(row, COLUMN_WELL_TYPED) ||
		 text_index(source_names, db_peek(row, COLUMN_SOURCE)) < 0)
		error_set(err, "a column holds the wrong kind of value");
	else if (field_check_record(record, kind, err) == 0)
		return json_incref(record);
	return NULL;
}

/* Lookups select by the columns, so a cell that disagrees with them would answer for another. */
static int check_columns(sqlite3_stmt *row, const struct cell *cell, struct error *err)
{
	if (sqlite3_column_int(row, COLUMN_FINISHED) == cell->finished &&
	    holds(row, COLUMN_ID, cell->id) && holds(row, COLUMN_DOMAIN, cell->provenance.domain) &&
	    holds(row, COLUMN_SLOT, cell_slot(&cell->key)) &&
	    holds(row, COLUMN_VENDOR, cell->key.vendor) &&
	    holds(row, COLUMN_VERSION, cell->key.version))
		return 0;
	return error_set(err, "it disagrees with the columns of its row");
}

/* Adds the turns' output to a cell. No verdict rests on it, so the cell survives its loss. */
static void add_output(sqlite3_stmt *row, json_t *record, struct cell *cell)
{
	auto_json *kept = json_loads(db_peek(row, COLUMN_OUTPUT), 0, NULL);
	struct error ignored;
	struct cell whole;

	json_object_update_recursive(json_object_get(record, "turns"), kept);
	if (!json_is_object(kept) || cell_from_json(record, &whole, &ignored) < 0) {
		db_report_damage(mem_printf("the saved output of %s cannot be read", cell->id),
				 "UPDATE cells SET output = json_object()", "cells", db_rowid(row));
		return;
	}
	cell->confined.output = whole.confined.output;
	cell->confined.tool_result = whole.confined.tool_result;
	cell->control.output = whole.control.output;
	cell->control.tool_result = whole.control.tool_result;
}

bool db_read_cell(sqlite3_stmt *row, bool output, struct cell *cell)
{
	struct error why;
	auto_json *record = read_record(row, 'c', &why);

	if (!record || cell_from_json(record, cell, &why) < 0 ||
	    check_columns(row, cell, &why) < 0) {
		report(row, "cells", "measure", &why);
		return false;
	}
	if (output)
		add_output(row, record, cell);
	cell->key.machine = db_text(row, COLUMN_MACHINE);
	cell->source = source_of(row);
	cell->signer = db_text(row, COLUMN_SIGNER);
	return true;
}

json_t *db_read_probe(sqlite3_stmt *row)
{
	struct error why;
	json_t *probe = read_record(row, 'p', &why);

	if (!probe) {
		report(row, "probes", "probe", &why);
		return NULL;
	}
	json_object_set_new(probe, "machine", json_text(db_peek(row, COLUMN_MACHINE)));
	json_object_set_new(probe, "source", json_text(source_names[source_of(row)]));
	json_object_set_new(probe, "signer", json_text(db_peek(row, COLUMN_SIGNER)));
	return probe;
}
