/* Keeps a total for each destination of cordon-door, and journals it. Runs in the supervisor. */
#include "sandbox/egress/door_tally.h"

#include <stdio.h>

#include "base/clock.h"

/* Each total that is written lengthens the pause, so that the limit lasts through a long run. */
enum { FIRST_PAUSE_MS = 1000, PAUSE_STEP_MS = 20 };

/* Room for every field of a report that a key holds. */
enum { KEY_SIZE = sizeof(struct door_report) + 32 };

struct door_total {
	struct door_report first;
	int64_t count, sent, received;
	bool changed;
};

static const char *const decision_names[] = { "allowed", "refused", "failed" };

void door_tally_record(struct door_tally *tally, const char *event, json_t *fields)
{
	struct error err;

	if (journal_append(tally->journal, event, fields, &err) < 0)
		tally->journal_failed = true;
}

static json_t *text_or_null(const char *text)
{
	return json_text(*text ? text : NULL);
}

/* Appends an event that has the report's decision and destination, and then `details`. */
static void record(struct door_tally *tally, const char *event, const struct door_report *report,
		   json_t *details)
{
	json_t *fields =
		json_pack("{ss ss so so}", "decision", decision_names[report->decision], "via",
			  door_role_names[report->role], "host", text_or_null(report->host), "port",
			  report->port ? json_integer(report->port) : json_null());

	json_object_update_new(fields, details);
	door_tally_record(tally, event, fields);
}

static void make_key(char key[KEY_SIZE], const struct door_report *report, const char *reason)
{
	const int decision = report->decision == DOOR_TRAFFIC ? DOOR_ALLOWED : report->decision;

	(void)snprintf(key, KEY_SIZE, "%d %u %u %s %s", decision, report->role, report->port,
		       report->host, reason);
}

/* Journals the decision if no earlier one was like it. Returns whether it did. */
static bool record_if_new(struct door_tally *tally, const struct door_report *report, bool unneeded)
{
	char key[KEY_SIZE];

	make_key(key, report, report->reason);
	if (json_object_get(tally->reasons, key) ||
	    tally->events[report->decision] == DOOR_TALLY_LIMIT)
		return false;
	const void *mark = mem_mark();

	tally->events[report->decision]++;
	json_object_set_new_nocheck(tally->reasons, key, json_true());
	record(tally, "door", report,
	       json_pack("{so so so*}", "address", text_or_null(report->address.text), "reason",
			 text_or_null(report->reason), "unneeded", unneeded ? json_true() : NULL));
	mem_release(mark);
	return true;
}

/* The numbers come from cordon-door, and are not trusted to be sensible. */
static void add_bytes(int64_t *total, uint64_t bytes)
{
	*total = bytes > (uint64_t)(INT64_MAX - *total) ? INT64_MAX : *total + (int64_t)bytes;
}

static void add_to(struct door_tally *tally, struct door_total *total,
		   const struct door_report *report)
{
	if (report->decision == DOOR_TRAFFIC) {
		add_bytes(&total->sent, report->sent);
		add_bytes(&total->received, report->received);
	} else {
		total->count++;
	}
	total->changed = true;
	if (!tally->flush_at && tally->totals_written < DOOR_TALLY_INTERIM_LIMIT)
		tally->flush_at = clock_ms() + FIRST_PAUSE_MS +
				  PAUSE_STEP_MS * (int64_t)tally->totals_written;
}

/* Traffic that has no total is ignored. It passed between the run and a server of its own. */
void door_tally_add(struct door_tally *tally, const struct door_report *report, bool unneeded)
{
	char key[KEY_SIZE];

	if (!tally->places) {
		tally->places = json_keep(json_object());
		tally->reasons = json_keep(json_object());
	}
	make_key(key, report, "");
	const json_t *place = json_object_get(tally->places, key);
	const bool is_decision = report->decision != DOOR_TRAFFIC;
	const bool recorded = is_decision && record_if_new(tally, report, unneeded);

	if (place) {
		add_to(tally, &tally->totals.at[json_integer_value(place)], report);
	} else if (recorded) {
		json_object_set_new_nocheck(tally->places, key,
					    json_integer((json_int_t)tally->totals.count));
		list_push(&tally->totals, (struct door_total){ .first = *report, .count = 1 });
	} else if (is_decision) {
		tally->unrecorded++;
	}
}

void door_tally_flush(struct door_tally *tally)
{
	const void *mark = mem_mark();

	list_foreach(total, &tally->totals) {
		if (!total->changed)
			continue;
		record(tally, "door-total", &total->first,
		       json_pack("{sI sI sI}", "count", (json_int_t)total->count, "sent",
				 (json_int_t)total->sent, "received", (json_int_t)total->received));
		total->changed = false;
		tally->totals_written++;
	}
	tally->flush_at = 0;
	mem_release(mark);
}
