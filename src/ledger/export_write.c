/* Writes the ledger as an export, one JSON record a line. Runs in the cordon process. */
#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/lifetime.h"
#include "base/text.h"
#include "base/version.h"
#include "ledger/chain_verify.h"
#include "ledger/db.h"
#include "ledger/decisions.h"
#include "ledger/export.h"
#include "ledger/runs.h"

struct writer {
	crypto_generichash_state digest; /* Of every byte so far. */
	struct db db;
	FILE *stream;
	size_t length;
	int errnum; /* The first failure to write. */
	struct export_counts *counts;
	/* From chain_verify() and runs_by_machine(), or NULL for an export without runs. */
	json_t *findings, *runs;
};

static void put_text(struct writer *writer, const char *text)
{
	const size_t length = strlen(text);

	if (writer->errnum)
		return;
	writer->length += length;
	crypto_generichash_update(&writer->digest, (const unsigned char *)text, length);
	if (writer->length > EXPORT_SIZE_LIMIT)
		writer->errnum = EFBIG;
	else if (fwrite(text, 1, length, writer->stream) < length)
		writer->errnum = errno;
}

/*
 * Writes `line` and releases the reference. The output is ASCII, so that no control character from
 * an agent can reach a terminal.
 */
static void put_line(struct writer *writer, json_t *line)
{
	char *text = json_dumps(line, JSON_COMPACT | JSON_ENSURE_ASCII);

	if (text) {
		put_text(writer, text);
		put_text(writer, "\n");
	}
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
	for (; !writer->errnum && db_step(db, rows); mem_release(mark)) {
		if (!db_read_cell(rows, true, &cell))
			continue;
		put_line(writer, json_pack("{so}", "cell", cell_to_json(&cell, true)));
		writer->counts->cells++;
	}
}

static void put_runs(struct writer *writer, const char *machine)
{
	const struct strv ids = json_to_strv(json_object_get(writer->runs, machine));

	strv_foreach(id, &ids) {
		const void *mark = mem_mark();
		json_t *run = runs_record(id, writer->findings, machine);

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

static void put_machine(struct writer *writer, const struct export_choice *choice,
			const struct machine *machine)
{
	const char *inventory = machine->local ? choice->inventory : machine->inventory;
	const struct lifetime lifetime = lifetime_begin();

	put_line(writer, json_pack("{s{ss ss? so? sO*}}", "machine", "name", machine->name,
				   "identity", machine->identity, "inventory",
				   json_loads(inventory, 0, NULL), "decisions",
				   machine->local ? choice->decisions
						  : relayed_decisions(&writer->db, machine->name)));
	put_records(writer, machine->name);
	put_runs(writer, machine->name);
	writer->counts->machines++;
	lifetime_end(lifetime);
}

static int put_ledger(struct writer *writer, const struct export_choice *choice, struct error *err)
{
	struct machines machines = { 0 };

	db_begin(&writer->db, false);
	db_machines(&writer->db, &machines);
	auto_json *runs = choice->runs
				  ? runs_by_machine(writer->findings, &machines, choice->since_ms)
				  : NULL;

	writer->runs = runs;
	list_foreach(machine, &machines)
		if (!writer->errnum &&
		    (!choice->machine || text_equal(machine->name, ledger_name(choice->machine))))
			put_machine(writer, choice, machine);
	return db_end(&writer->db, 0, err);
}

static int put_end(struct writer *writer, struct error *err)
{
	crypto_generichash_state before = writer->digest;
	unsigned char digest[crypto_generichash_BYTES];
	char hex[2 * sizeof(digest) + 1];

	crypto_generichash_final(&before, digest, sizeof(digest));
	sodium_bin2hex(hex, sizeof(hex), digest, sizeof(digest));
	put_line(writer, json_pack("{s{ss}}", "end", "digest", hex));
	if (writer->length > EXPORT_SIZE_LIMIT)
		return error_set(err,
				 "the export would pass the limit of %d bytes; export one "
				 "--machine at a time, or fewer runs with --since",
				 EXPORT_SIZE_LIMIT);
	if (writer->errnum)
		errno = writer->errnum;
	else if (fflush(writer->stream) == 0)
		return 0;
	return error_sys(err, "write", "the export");
}

int export_write(const struct export_choice *choice, FILE *out, struct export_counts *counts,
		 struct error *err)
{
	auto_json *findings = choice->runs ? chain_verify(NULL, err) : NULL;
	struct writer writer = { .stream = out, .counts = counts, .findings = findings };

	if (choice->runs && !findings)
		return -1;
	if (sodium_init() < 0)
		return error_set(err, "cannot start libsodium");
	crypto_generichash_init(&writer.digest, NULL, 0, crypto_generichash_BYTES);
	put_line(&writer, json_pack("{ss si ss ss sb}", "type", EXPORT_NAME, "format",
				    choice->runs ? EXPORT_FORMAT : EXPORT_FORMAT_WITHOUT_RUNS,
				    "exported_at", clock_now(), "cordon_version", cordon_version,
				    "signed", choice->is_signed));
	return put_ledger(&writer, choice, err) < 0 ? -1 : put_end(&writer, err);
}
