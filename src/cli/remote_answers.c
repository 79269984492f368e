/*
 * Parses the output of remote cordons and combines their exit codes. Runs in the `cordon` process.
 */
#include "cli/remote_answers.h"

#include <stdio.h>
#include <string.h>

#include "base/host.h"
#include "base/json_bounded.h"
#include "base/text.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "gate/decision.h"
#include "report/probe.h"
#include "report/table.h"

enum { EXIT_LEAKS = 1, EXIT_NO = 1, EXIT_UNKNOWN = 3 };

#define UNREADABLE "its answer cannot be read"

void answers_say_errors(const struct answers *answers)
{
	list_foreach(call, &answers->calls) {
		const struct strv lines = strv_split(call->errors, '\n');

		strv_foreach(line, &lines) {
			const char *own = text_after(line, "cordon: ");

			/*
			 * The refusal of a single machine reads as a local one would, for scripts.
			 */
			if (own && !answers->several)
				say("%s", own);
			else
				say("%s: %s", call->machine, own ? own : line);
		}
		if (call->failure)
			say("%s: %s", call->machine, call->failure);
	}
}

static json_t *answer_of(const struct fleet_call *call)
{
	struct error ignored;

	return call->failure ? NULL
			     : json_load_bounded(call->out, strlen(call->out),
						 JSON_REJECT_DUPLICATES, &ignored);
}

static enum source source_of(const struct fleet_call *call)
{
	return text_equal(call->machine, host_machine_name()) ? SOURCE_HERE : SOURCE_REMOTE;
}

/*
 * Overwrites a record's machine and source with what this cordon knows, whatever the remote one
 * claimed. A record without an id was never measured, and has no source.
 */
static void stamp_source(json_t *record, const struct fleet_call *call)
{
	json_object_set_new(record, "machine", json_text(call->machine));
	if (json_text_at(record, "id"))
		json_object_set_new(record, "source", json_text(source_names[source_of(call)]));
}

static const char *failure_text(const struct fleet_call *call)
{
	const struct strv lines = strv_split(call->errors, '\n');
	const char *last = lines.count ? lines.at[lines.count - 1] : UNREADABLE;

	if (call->failure)
		return call->failure;
	return text_after(last, "cordon: ") ? text_after(last, "cordon: ") : last;
}

static void add_error(json_t *errors, const struct fleet_call *call)
{
	if (!call->failure && !*call->errors)
		say("%s: " UNREADABLE, call->machine);
	json_array_append_new(errors, json_pack("{ss so}", "machine", call->machine, "error",
						json_text(failure_text(call))));
}

/*
 * Returns 0 if any machine answered. Otherwise returns EXIT_USAGE if every machine reported a usage
 * error, and EXIT_REFUSED if not.
 */
static int outcome(const struct answers *answers, const json_t *errors)
{
	if (json_array_size(errors) < answers->calls.count)
		return 0;
	list_foreach(call, &answers->calls)
		if (call->status != EXIT_USAGE)
			return EXIT_REFUSED;
	return EXIT_USAGE;
}

int answers_print_probes(const struct answers *answers)
{
	auto_json *probes = json_array();
	auto_json *errors = json_array();
	struct buf text = { 0 };

	list_foreach(call, &answers->calls) {
		auto_json *probe = answer_of(call);

		if (!json_text_at(probe, "id")) {
			add_error(errors, call);
			continue;
		}
		stamp_source(probe, call);
		json_array_append(probes, probe);
		buf_puts(&text, text.length ? "\n" : "");
		report_probe(&text, probe);
	}
	if (!answers->json)
		(void)fputs(buf_text(&text), stdout);
	else if (answers->several)
		print_json(json_pack("{sO sO}", "probes", probes, "errors", errors));
	else if (json_array_size(probes))
		print_json(json_incref(json_array_get(probes, 0)));
	return outcome(answers, errors);
}

/*
 * Appends all of a machine's cells, or none if one is malformed. Each verdict is worked out again
 * from its checks.
 */
static bool parse_cells(const struct fleet_call *call, struct cells *cells)
{
	auto_json *answer = answer_of(call);
	const json_t *list = json_object_get(answer, "cells");
	const size_t before = cells->count;
	struct error ignored;
	struct cell cell;

	for (size_t i = 0; i < json_array_size(list); i++) {
		if (cell_from_json(json_array_get(list, i), &cell, &ignored) < 0) {
			cells->count = before;
			return false;
		}
		cell.key.machine = call->machine;
		cell.source = source_of(call);
		list_push(cells, cell);
	}
	return json_is_array(list);
}

int answers_print_cells(const struct answers *answers)
{
	auto_json *errors = json_array();
	struct cells cells = { 0 };
	struct buf text = { 0 };

	list_foreach(call, &answers->calls)
		if (!parse_cells(call, &cells))
			add_error(errors, call);
	const int code = outcome(answers, errors);

	if (answers->json && (answers->several || !code)) {
		json_t *table = table_json(&cells);

		json_object_set(table, "errors", errors);
		print_json(table);
	} else if (!code) {
		table_cells(&text, &cells, table_colour());
		(void)fputs(cells.count ? buf_text(&text) : "Nothing to measure.\n", stdout);
	}
	list_foreach(cell, &cells)
		if (cell_judge(cell).verdict == VERDICT_LEAKS &&
		    !text_equal(cell->key.confinement, confinement_names[CONFINEMENT_NONE]))
			return EXIT_LEAKS;
	return code;
}

/* A machine that gave no answer, or whose evidence did not come with it, is never a no. */
static enum decision decision_of(const struct fleet_call *call)
{
	if (call->failure || (call->status != 0 && call->status != EXIT_NO))
		return DECISION_UNKNOWN;
	return call->status ? DECISION_NO : DECISION_YES;
}

/* The exit status is the answer, unless it stands for several vendors or for --require. */
static void add_decision(json_t *all, json_t *report, const struct fleet_call *call, bool alone)
{
	const bool stated = text_index(decision_names, json_text_at(report, "answer")) >= 0;

	stamp_source(report, call);
	stamp_source(json_object_get(report, "cell"), call);
	stamp_source(json_object_get(report, "collided"), call);
	if (!stated || (alone && !json_object_get(report, "required")))
		json_object_set_new(report, "answer", json_text(decision_names[decision_of(call)]));
	json_array_append(all, report);
}

/* Returns whether the machine answered with a list, as it does for several vendors. */
static bool add_decisions(json_t *all, const struct fleet_call *call)
{
	auto_json *answer = answer_of(call);
	auto_json *failure = json_pack("{so}", "error", json_text(failure_text(call)));
	const json_t *list = json_object_get(answer, "decisions");
	json_t *each;
	size_t i;

	json_array_foreach(list, i, each)
		add_decision(all, json_is_object(each) ? each : failure, call, false);
	if (!json_array_size(list))
		add_decision(all, json_is_object(answer) ? answer : failure, call, true);
	return json_array_size(list) > 0;
}

/*
 * Indents the remote text beneath a local heading, so that it cannot pass for another machine's
 * answer.
 */
static void print_decision(const struct fleet_call *call)
{
	printf("machine %s: %s\n", call->machine, decision_names[decision_of(call)]);
	for (const char *at = call->failure ? "" : call->out; *(at += strspn(at, "\n"));) {
		const void *mark = mem_mark();
		const size_t length = strcspn(at, "\n");

		printf("  %s\n", text_escape(mem_ndup(at, length)));
		mem_release(mark);
		at += length;
	}
}

int answers_print_decisions(const struct answers *answers)
{
	const struct fleet_call *first = answers->calls.at;
	size_t counts[DECISION_NO + 1] = { 0 };
	auto_json *all = json_array();
	bool listed = answers->several;

	if (!answers->several && (first->status == EXIT_USAGE || first->status == EXIT_REFUSED))
		return first->status;
	list_foreach(call, &answers->calls) {
		counts[decision_of(call)]++;
		if (answers->json)
			listed |= add_decisions(all, call);
		else
			print_decision(call);
	}
	if (answers->json)
		print_json(listed ? json_pack("{sO}", "decisions", all)
				  : json_incref(json_array_get(all, 0)));
	return counts[DECISION_NO] ? EXIT_NO : counts[DECISION_UNKNOWN] ? EXIT_UNKNOWN : 0;
}
