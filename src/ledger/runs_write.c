/* Turns journals into an export's records, in the cordon process. */
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "ledger/runs.h"
#include "sandbox/journal/journal.h"

/* Returns the ids of the runs that have a journal or a finding, oldest first. */
static struct strv all_ids(json_t *findings)
{
	struct strv ids = journal_list_all();
	auto_json *listed = json_object();
	const json_t *finding;
	const char *key;

	strv_foreach(id, &ids)
		json_object_set_new(listed, id, json_true());
	json_object_foreach(findings, key, finding)
		if (!json_object_get(listed, key))
			strv_push(&ids, key);
	strv_sort(&ids);
	return ids;
}

static bool is_chosen(const char *id, const json_t *run, const json_t *findings, int64_t since_ms)
{
	const int64_t started_ms = clock_parse(json_text_at(run, "started_at"));
	/* The later of the two, so that editing a journal's date cannot keep it out. */
	const int64_t time_ms = started_ms > clock_id_time(id) ? started_ms : clock_id_time(id);

	/* A run that began after the chain was checked has no finding. */
	return (json_object_get(findings, id) ||
		text_equal(json_text_at(run, "source"), "imported")) &&
	       (!time_ms || time_ms >= since_ms);
}

json_t *runs_by_machine(json_t *findings, const struct machines *machines, int64_t since_ms)
{
	const struct strv ids = all_ids(findings);
	json_t *lists = json_object();
	struct error ignored;

	list_foreach(machine, machines)
		json_object_set_new(lists, machine->name, json_array());
	/* A run that names no other machine of the ledger is this one's, under an earlier name. */
	json_t *own = json_object_get(lists, machines->at->name);

	strv_foreach(id, &ids) {
		const void *mark = mem_mark();
		auto_json *run = journal_read(id, &ignored);
		json_t *named = json_object_get(lists, json_text_at(run, "machine"));

		if (is_chosen(id, run, findings, since_ms))
			json_array_append_new(named ? named : own, json_text(id));
		mem_release(mark);
	}
	return lists;
}

/* Returns the journal's text, or NULL. The line that an import put first is left out. */
static const char *journal_text(const char *id, bool imported)
{
	struct buf text = { 0 };
	struct error ignored;

	if (file_read(imported ? journal_imported_path(id) : journal_path(id), JOURNAL_SIZE_LIMIT,
		      &text, &ignored) < 0)
		return NULL;
	const char *whole = text_utf8(buf_text(&text), text.length), *rest = strchr(whole, '\n');

	if (!imported)
		return whole;
	return rest && rest[1] ? rest + 1 : NULL;
}

json_t *runs_record(const char *id, const json_t *findings, const char *machine)
{
	struct error ignored;
	const json_t *own = json_object_get(findings, id);
	const bool imported = !own;
	auto_json *run = imported ? journal_read(id, &ignored) : NULL;
	const json_t *finding = imported ? run : own;

	if (!finding)
		return NULL;
	json_t *record = json_pack(
		"{ss ss sO? sO? sb so}", "id", id, "machine", machine, "integrity",
		json_object_get(finding, "integrity"), "detail", json_object_get(finding, "detail"),
		"live", imported ? json_is_true(json_object_get(run, "live")) : journal_is_live(id),
		"journal", json_text(journal_text(id, imported)));

	/* One line over the limit would make every reader reject the whole file. */
	if (json_dumpb(record, NULL, 0, JSON_ENSURE_ASCII) > EXPORT_RECORD_LIMIT - EXPORT_PEEK_SIZE)
		json_object_update_new(record, json_pack("{snss}", "journal", "detail",
							 "its journal is too large to export"));
	return record;
}
