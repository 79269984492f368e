/* Writes the ledger as an export, one JSON record a line. Runs in the cordon process. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "base/version.h"
#include "ledger/chain_verify.h"
#include "ledger/db.h"
#include "ledger/decisions.h"
#include "ledger/export.h"
#include "ledger/runs.h"

struct writer {
	struct db db;
	/* A struct buf would not survive the mem_release() after each record. */
	FILE *stream;
	struct export_counts *counts;
	json_t *findings; /* From chain_verify(), or NULL for an export without runs. */
};

/*
 * Writes `line` and releases the reference. The output is ASCII, so that no control character from
 * an agent can reach a terminal.
 */
static void put_line(struct writer *writer, json_t *line)
{
	char *text = json_dumps(line, JSON_COMPACT | JSON_ENSURE_ASCII);

	if (text)
		(void)fprintf(writer->stream, "%s\n", text);
	free(text);
	json_decref(line);
}

static void put_records(struct writer *writer, const char *machine)
{
	struct db *db = &writer->db;
	const void *mark = mem_mark();
	struct cell cell;
	sqlite3_stmt *rows = db_query(
		db, "SELECT " DB_RECORD " FROM probes WHERE machine = ?1 ORDER BY rowid", machine);

	while (db_step(db, rows)) {
		json_t *probe = db_read_probe(rows);

		if (!probe)
			continue;
		put_line(writer, json_pack("{so}", "probe", probe));
		writer->counts->probes++;
	}
	rows = db_query(db,
			"SELECT " DB_CELL ", output FROM cells WHERE machine = ?1 ORDER BY rowid",
			machine);
	for (; db_step(db, rows); mem_release(mark)) {
		if (!db_read_cell(rows, true, &cell))
			continue;
		put_line(writer, json_pack("{so}", "cell", cell_to_json(&cell, true)));
		writer->counts->cells++;
	}
}

static void put_runs(struct writer *writer, const struct machines *machines,
		     const struct machine *machine, int64_t since_ms)
{
	const struct strv ids = runs_ids(writer->findings);

	strv_foreach(id, &ids) {
		const void *mark = mem_mark();
		json_t *run = runs_record(id, writer->findings, machines, machine, since_ms);

		writer->counts->runs += run != NULL;
		writer->counts->faulty_runs += chain_is_fault(json_text_at(run, "integrity"));
		if (run)
			put_line(writer, json_pack("{so}", "run", run));
		mem_release(mark);
	}
}

/* Another machine's decisions are marked, since this export's signer did not make them. */
static json_t *relayed_decisions(struct db *db, const char *machine)
{
	json_t *records = db_decisions(db, machine).records, *record;
	size_t i;

	json_array_foreach(records, i, record)
		json_object_set_new(record, "relayed", json_true());
	return records;
}

static void put_machines(struct writer *writer, const struct export_choice *choice)
{
	struct machines machines = { 0 };

	db_machines(&writer->db, &machines);
	list_foreach(machine, &machines) {
		const char *inventory = machine->local ? choice->inventory : machine->inventory;

		if (choice->machine && !text_equal(machine->name, ledger_name(choice->machine)))
			continue;
		put_line(writer,
			 json_pack("{s{ss ss? so? sO*}}", "machine", "name", machine->name,
				   "identity", machine->identity, "inventory",
				   json_loads(inventory, 0, NULL), "decisions",
				   machine->local ? choice->decisions
						  : relayed_decisions(&writer->db, machine->name)));
		put_records(writer, machine->name);
		if (choice->runs)
			put_runs(writer, &machines, machine, choice->since_ms);
		writer->counts->machines++;
	}
}

int export_write(const struct export_choice *choice, struct buf *out, struct export_counts *counts,
		 struct error *err)
{
	auto_json *findings = choice->runs ? chain_verify(NULL, err) : NULL;
	char *bytes = NULL;
	size_t length = 0;

	if (choice->runs && !findings)
		return -1;
	struct writer writer = { .stream = open_memstream(&bytes, &length),
				 .counts = counts,
				 .findings = findings };

	if (!writer.stream)
		return error_sys(err, "open_memstream", NULL);
	put_line(&writer, json_pack("{ss si ss ss sb}", "type", EXPORT_NAME, "format",
				    choice->runs ? EXPORT_FORMAT : EXPORT_FORMAT_WITHOUT_RUNS,
				    "exported_at", clock_now(), "cordon_version", cordon_version,
				    "signed", choice->is_signed));
	db_begin(&writer.db, false);
	put_machines(&writer, choice);
	int result = db_end(&writer.db, 0, err);

	(void)fflush(writer.stream);
	put_line(&writer, json_pack("{s{ss}}", "end", "digest", digest_bytes(bytes, length)));
	const bool whole = !ferror(writer.stream);

	if (fclose(writer.stream) != 0 || !whole)
		result = error_set(err, "out of memory while writing the export");
	if (result == 0 && length > EXPORT_SIZE_LIMIT)
		result = error_set(err,
				   "the export would pass the limit of %d bytes; export one "
				   "--machine at a time, or fewer runs with --since",
				   EXPORT_SIZE_LIMIT);
	if (result == 0)
		buf_add(out, bytes, length);
	free(bytes);
	return result;
}
