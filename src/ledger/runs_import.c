/* Checks the runs of an untrusted export, and stores them apart from this machine's, in cordon. */
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "ledger/chain_verify.h"
#include "ledger/journal_check.h"
#include "ledger/runs.h"
#include "sandbox/journal/journal.h"

enum { SKEW_LIMIT_SECONDS = 86400, DETAIL_LIMIT = 2048 };

/*
 * Returns whether a journal's digests bear out that it is intact. A fetched journal has none of its
 * own, and rests on the word of the machine that exported it.
 */
static bool is_intact(const char *id, const char *journal)
{
	struct journal_check check = journal_check(journal, strlen(journal));
	const bool intact =
		text_equal(json_text_at(check.start, "id"), id) &&
		((!check.bad_line && !check.misplaced) || !json_object_size(check.digests));

	journal_check_free(&check);
	return intact;
}

static int check_run(const struct import *import, const json_t *record, struct error *err)
{
	const char *id = json_text_at(record, "id"), *journal = json_text_at(record, "journal");
	const char *integrity = json_text_at(record, "integrity");
	const char *detail = json_text_at(record, "detail");

	if (import->origin->remote)
		return error_set(err, "a remote's export holds no runs");
	if (!*import->claimed || !text_equal(json_text_at(record, "machine"), import->claimed))
		return error_set(err, "a run must follow the machine that it names");
	/* An id from the future would stay first in `cordon runs`. */
	if (!id || !(text_is_name(id) || (text_equal(id, CHAIN_ITSELF) && !journal)) ||
	    clock_id_time(id) / 1000 > time(NULL) + SKEW_LIMIT_SECONDS)
		return error_set(err, "a run's id is malformed, or over a day in the future");
	if (text_index(integrity_names, integrity) < 0 || (detail && strlen(detail) > DETAIL_LIMIT))
		return error_set(err, "run %s: integrity must be %s, with a short detail", id,
				 text_choices(integrity_names));
	if (journal && text_equal(integrity, "intact") && !is_intact(id, journal))
		return error_set(err, "run %s is said to be intact, but its digests do not fit",
				 id);
	return 0;
}

int import_run(struct import *import, json_t *record, struct error *err)
{
	if (check_run(import, record, err) < 0)
		return -1;
	import->counts->runs++;
	import->counts->faulty_runs += chain_is_fault(json_text_at(record, "integrity"));
	if (import->runs) {
		json_object_set_new(record, "machine", json_text(import->name));
		json_array_append(import->runs, record);
	}
	return 0;
}

/* Returns the file to store: how the run arrived, and then its journal. */
static const char *stored_text(const struct import *import, const json_t *record)
{
	const char *journal = json_text_at(record, "journal");
	auto_json *arrival = json_pack("{si ss sO so sO so sb}", "format", JOURNAL_FORMAT, "source",
				       "imported", "machine", json_object_get(record, "machine"),
				       "signer", json_text(import->origin->signer), "integrity",
				       json_object_get(record, "integrity"), "detail",
				       json_text(json_text_at(record, "detail")), "live",
				       json_is_true(json_object_get(record, "live")));

	return mem_printf("%s\n%s", json_line(arrival), journal ? journal : "");
}

/* A run that was live at an earlier export may be continued, by the same machine and signer. */
static bool may_continue(const struct import *import, const json_t *record, const char *stored)
{
	auto_json *arrival = json_loadb(stored, strcspn(stored, "\n"), 0, NULL);
	const char *signer = json_text_at(arrival, "signer");

	return json_is_true(json_object_get(arrival, "live")) &&
	       text_equal(json_text_at(arrival, "machine"), json_text_at(record, "machine")) &&
	       (!signer || text_equal(signer, import->origin->signer));
}

static int store_run(const struct import *import, const json_t *record, struct error *err)
{
	const char *id = json_text_at(record, "id"), *journal = json_text_at(record, "journal");
	const char *path = journal_imported_path(id), *text = stored_text(import, record);
	struct buf stored = { 0 };

	if (!text_is_name(id) || path_exists(journal_path(id)) ||
	    (!journal && !chain_is_fault(json_text_at(record, "integrity"))))
		return 0;
	if (path_exists(path)) {
		if (file_read(path, JOURNAL_SIZE_LIMIT, &stored, err) < 0)
			return -1;
		const char *newline = strchr(buf_text(&stored), '\n');
		const char *old = newline ? newline + 1 : "";
		const char *more = journal ? text_after(journal, old) : NULL;

		if (!journal || (more && !*more) || text_after(old, journal))
			return 0;
		if (!more || !may_continue(import, record, buf_text(&stored))) {
			import->counts->disputed_runs++;
			return 0;
		}
	}
	if (!dirs_state("imported", err))
		return -1;
	if (file_replace(path, text, strlen(text), 0600, err) < 0)
		return dirs_unwritable(err);
	import->counts->added_runs++;
	return 0;
}

int import_store_runs(const struct import *import, struct error *err)
{
	const json_t *record;
	size_t i;

	json_array_foreach(import->runs, i, record) {
		const void *mark = mem_mark();

		if (store_run(import, record, err) < 0)
			return error_advise(err, "its cells were stored, so import it again for "
						 "the remaining runs");
		mem_release(mark);
	}
	return 0;
}
