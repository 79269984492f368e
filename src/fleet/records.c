/* Collects records in `cordon serve`, and validates and stores them in the local cordon. */
#include "fleet/records.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/host.h"
#include "base/json_bounded.h"
#include "base/number.h"
#include "base/path.h"
#include "base/text.h"
#include "ledger/export.h"
#include "probe/inventory.h"
#include "sandbox/config/audit_section.h"
#include "sandbox/journal/chain.h"
#include "sandbox/journal/journal.h"

/* This directory in the state directory holds each machine's `since` time; see records_since(). */
#define MARKS "machines"

enum { SLACK_SECONDS = 2, SKEW_LIMIT_SECONDS = 86400 };

static void add_line(struct queue *out, const char *line)
{
	queue_add(out, line, strlen(line));
	queue_add(out, "\n", 1);
}

/*
 * Tells whether to send a line of the export. A record that was made under other restrictions on
 * cordon itself (another domain) does not apply to launches made through this connection. The end
 * line is dropped too, because its digest must be recomputed.
 */
static bool belongs(const char *text)
{
	auto_json *line = json_loads(text, 0, NULL);
	const json_t *cell = json_object_get(line, "cell");
	const char *domain = json_text_at(cell ? json_object_get(cell, "provenance")
					       : json_object_get(line, "probe"),
					  "domain");

	return !json_object_get(line, "end") && (!domain || text_equal(domain, host()->domain));
}

int records_gather_export(struct queue *out, struct error *err)
{
	auto_json *inventory = inventory_take(DIGEST_ALL);
	struct export_counts tally = { 0 };
	char *whole = NULL;
	size_t length = 0;
	FILE *stream = open_memstream(&whole, &length);

	if (!stream)
		return error_sys(err, "open_memstream", NULL);
	json_object_set_new(inventory, "domain", json_text(host()->domain));
	const int result = export_write(
		&(struct export_choice){ LEDGER_LOCAL, json_line(inventory) }, stream, &tally, err);

	(void)fclose(stream);
	const struct strv lines = strv_split(whole, '\n');

	free(whole);
	if (result < 0)
		return -1;
	strv_foreach(line, &lines)
		if (belongs(line))
			add_line(out, line);
	add_line(out, mem_printf("{\"end\":{\"digest\":\"%s\"}}",
				 digest_bytes(queue_front(out), out->length)));
	return 0;
}

/*
 * Appends one run's journal if it is this machine's and changed at or after `since`. A run that is
 * still going is skipped, and lowers `*next` so that a later call collects it.
 */
static bool gather_run(const char *id, int64_t since, int64_t *next, struct queue *out)
{
	struct buf text = { 0 };
	struct error ignored;
	struct stat status;

	if (stat(journal_path(id), &status) < 0 || status.st_mtime < since)
		return false;
	auto_json *run = journal_read(id, &ignored);
	const char *machine = json_text_at(run, "machine");

	if (!run || (machine && !text_equal(machine, host_machine_name())))
		return false;
	if (text_equal(json_text_at(run, "ending"), "running")) {
		*next = status.st_mtime < *next ? status.st_mtime : *next;
		return false;
	}
	if (file_read(journal_path(id), JOURNAL_SIZE_LIMIT, &text, &ignored) < 0)
		return false;
	queue_add(out, "", 1);
	queue_add(out, buf_text(&text), strlen(buf_text(&text)));
	return true;
}

void records_gather_runs(int64_t since, struct queue *out)
{
	int64_t next = time(NULL) - SLACK_SECONDS;
	const struct strv ids = journal_list();
	struct queue runs = { 0 };
	size_t count = 0;

	for (size_t i = ids.count; i-- > 0 && count < RECORDS_RUN_COUNT &&
				   runs.length < RECORDS_RUNS_LIMIT - 2 * JOURNAL_SIZE_LIMIT;)
		count += gather_run(ids.at[i], since, &next, &runs);
	add_line(out, mem_printf("%lld", (long long)next));
	queue_add(out, queue_front(&runs), runs.length);
	queue_free(&runs);
}

static const char *mark_path(const char *machine)
{
	return mem_printf("%s/" MARKS "/%s", dirs()->state, machine);
}

static int set_mark(const char *machine, int64_t since, struct error *err)
{
	const char *text = mem_printf("%lld\n", (long long)since);

	if (!dirs_state(MARKS, err))
		return -1;
	return file_replace(mark_path(machine), text, strlen(text), 0600, err);
}

int64_t records_since(const char *machine, int64_t clock)
{
	const char *text = file_text(mark_path(machine));
	struct error ignored;
	int64_t since;

	if (text && number_parse(text, 0, clock, &since))
		return since;
	/* Save the time before the work starts, so that no run is lost if this first call drops. */
	since = clock > SLACK_SECONDS ? clock - SLACK_SECONDS : 0;
	set_mark(machine, since, &ignored);
	return since;
}

void records_forget(const char *machine)
{
	unlink(mark_path(machine));
}

/*
 * Validates a run id. An id from the future would stay first in `cordon runs` and displace real
 * runs.
 */
static bool is_run_id(const char *id)
{
	return id && *id == 'r' && text_is_name(id) && clock_id_time(id) > 0 &&
	       clock_id_time(id) / 1000 < time(NULL) + SKEW_LIMIT_SECONDS;
}

/*
 * Appends a journal's events to `out`. Any other line is stored empty, so that journal_read() still
 * reports the damage.
 */
static void copy_events(const char *machine, const char *id, const char *text, struct queue *out)
{
	size_t allowance = json_allowance(strlen(text));
	struct error ignored;

	while (*text && out->length <= JOURNAL_SIZE_LIMIT) {
		const void *mark = mem_mark();
		const size_t length = strcspn(text, "\n");
		auto_json *entry = json_load_within(text, length, 0, &allowance, &ignored);
		const char *event = json_text_at(entry, "event");

		/*
		 * journal_read() merges these events into the run, so override what could be
		 * forged.
		 */
		if (text_equal(event, "start") || text_equal(event, "end")) {
			json_object_set_new(entry, "id", json_text(id));
			json_object_set_new(entry, "machine", json_text(machine));
			json_object_del(entry, "events");
		}
		/* The copy differs from the original, so the remote's digests do not fit it. */
		json_object_set(entry, "remote_digest", json_object_get(entry, "digest"));
		json_object_del(entry, "digest");
		if (length)
			add_line(out, event ? json_line(entry) : "");
		mem_release(mark);
		text += length + (text[length] != '\0');
	}
}

/* Returns the id in a journal's first line, or NULL if that line does not start a valid run. */
static const char *started_id(const char *text)
{
	struct error ignored;
	auto_json *start =
		json_load_bounded(text, strcspn(text, "\n"), JSON_REJECT_DUPLICATES, &ignored);
	const char *id = json_text_at(start, "id");

	return text_equal(json_text_at(start, "event"), "start") && is_run_id(id) ? mem_dup(id)
										  : NULL;
}

const char *records_check_run(const char *machine, const char *text, const char **id)
{
	struct queue out = { 0 };

	*id = strlen(text) <= JOURNAL_SIZE_LIMIT ? started_id(text + strspn(text, "\n")) : NULL;
	if (!*id)
		return NULL;
	copy_events(machine, *id, text, &out);
	const char *checked = out.length <= JOURNAL_SIZE_LIMIT ? mem_dup(queue_front(&out)) : NULL;

	queue_free(&out);
	return checked;
}

static int store_run(const char *machine, const char *text, struct error *err)
{
	const char *id = NULL, *checked = records_check_run(machine, text, &id);

	if (!checked)
		return error_set(err, "a run's journal is malformed, or over a day in the future");
	if (path_exists(journal_path(id)))
		return 0;
	if (!dirs_state("runs", err) ||
	    file_replace(journal_path(id), checked, strlen(checked), 0600, err) < 0)
		return -1;
	return chain_add(
		"fetched",
		json_pack("{ssss}", "run", id, "journal", digest_bytes(checked, strlen(checked))),
		NULL, err);
}

static int store_runs(const char *machine, const struct queue *runs, struct error *err)
{
	const char *at = queue_front(runs), *end = at + runs->length;
	int64_t next;

	if (!number_parse(text_first_line(at), 0, INT64_MAX / 1000, &next))
		return error_set(err, "its list of runs is malformed");
	for (size_t count = 0; (at += strlen(at) + 1) <= end; count++) {
		const void *mark = mem_mark();

		if (count == RECORDS_RUN_COUNT)
			return error_set(err, "more than %d runs", RECORDS_RUN_COUNT);
		if (store_run(machine, at, err) < 0)
			return -1;
		mem_release(mark);
	}
	config_prune_journals();
	return set_mark(machine, next, err);
}

int records_store(const char *machine, const struct queue *export, const struct queue *runs,
		  struct error *err)
{
	const struct export_origin origin = { .remote = machine };
	const struct buf bytes = queue_view(export);
	struct export_counts tally;

	if (export_import(&bytes, &origin, &tally, err) < 0)
		return -1;
	return store_runs(machine, runs, err);
}
