/* Journals and words cordon-injector's reports, in the supervisor. */
#include "sandbox/egress/injector_log.h"

#include <string.h>

#include "base/text.h"
#include "sandbox/net/allowlist.h"

static const struct {
	const char *event, *decision;
} names[INJECTOR_EVENT_COUNT] = {
	[INJECTOR_REPLACED] = { "credential", "replaced" },
	[INJECTOR_MISSED] = { "credential", "missed" },
	[INJECTOR_WITHHELD] = { "credential", "missed" },
	[INJECTOR_REJECTED] = { "credential", "rejected" },
	[INJECTOR_REDACTED] = { "credential", "redacted" },
	[INJECTOR_EXPIRED] = { "credential", "renewed" },
	[INJECTOR_STALE] = { "credential", "renewed" },
	[INJECTOR_UNLISTED] = { "http", "refused" },
	[INJECTOR_REFUSED] = { "http", "refused" },
	[INJECTOR_FAILED] = { "http", "failed" },
};

static bool is_renewal(const struct injector_report *report)
{
	return report->event == INJECTOR_EXPIRED || report->event == INJECTOR_STALE;
}

static json_t *text_or_null(const char *text)
{
	return json_text(*text ? text : NULL);
}

static json_t *to_json(const struct injector_report *report, const char *name, bool with_request)
{
	const char *event = names[report->event].event;
	const bool failed = is_renewal(report) && *report->reason;
	json_t *fields = json_pack("{ss ss}", "event", event, "decision",
				   failed ? "not-renewed" : names[report->event].decision);

	if (text_equal(event, "credential"))
		json_object_set_new(fields, "name", json_text(name));
	json_object_update_new(fields,
			       json_pack("{so si so so so}", "host", json_text(report->host),
					 "port", report->port, "method",
					 text_or_null(with_request ? report->method : ""), "path",
					 text_or_null(with_request ? report->path : ""), "reason",
					 text_or_null(report->reason)));
	return fields;
}

/* Counts the event if it is known. Otherwise it journals it, if fewer than `limit` were. */
static bool count(struct injector_log *log, json_t *fields, size_t *written, size_t limit)
{
	auto_json *event = fields;
	const char *key = json_line(event);
	json_t *known = json_object_get(json_object_get(log->events, key), "count");

	if (known)
		return json_integer_set(known, json_integer_value(known) + 1) == 0;
	if (*written >= limit)
		return false;
	json_t *members = json_copy(event);

	++*written;
	json_object_del(members, "event");
	door_tally_record(log->tally, json_text_at(event, "event"), members);
	json_object_set_new(event, "count", json_integer(1));
	return json_object_set_nocheck(log->events, key, event) == 0;
}

static const char *note_for(const struct injector_report *report, const char *name)
{
	struct target target = { .port = report->port };

	memcpy(target.host, report->host, sizeof(target.host));
	const struct target_text short_name = allow_suggest(&target);
	const char *host = short_name.text, *reason = report->reason;
	const char *request = mem_printf("%s %s%s", report->method, host, report->path);

	switch ((enum injector_event)report->event) {
	case INJECTOR_MISSED:
		return mem_printf("%s was sent the placeholder of %s, not the real value: %s", host,
				  name, reason);
	case INJECTOR_REJECTED:
		return mem_printf("%s answered 401 to a request with the real value of %s", host,
				  name);
	case INJECTOR_REDACTED:
		return mem_printf("a response from %s quoted the real value of %s, which cordon "
				  "replaced with asterisks",
				  host, name);
	case INJECTOR_UNLISTED:
		return mem_printf("blocked the request %s; to allow it: --allow-http %s", request,
				  text_quote(request));
	case INJECTOR_REFUSED:
		return mem_printf("blocked a request to %s: %s", host, reason);
	case INJECTOR_FAILED:
		return mem_printf("a connection to %s failed: %s", host, reason);
	case INJECTOR_EXPIRED:
	case INJECTOR_STALE:
		return *reason ? mem_printf("could not renew %s: %s", name, reason) : NULL;
	default:
		return NULL;
	}
}

/* A run makes any number of requests, so the memory for one is kept only if it adds a note. */
void injector_log_add(struct injector_log *log, const struct injector_report *report,
		      const char *name)
{
	struct strv *notes = &log->notes[is_renewal(report) ? INJECTOR_EXPIRED : report->event];
	size_t *written = &log->written[report->event];

	if (!log->events)
		log->events = json_keep(json_object());
	const void *mark = mem_mark();

	if (!count(log, to_json(report, name, true), written, INJECTOR_LOG_REQUEST_LIMIT) &&
	    !count(log, to_json(report, name, false), written, INJECTOR_LOG_EVENT_LIMIT))
		log->tally->unrecorded++;
	const char *note = note_for(report, name);

	if (note && notes->count < INJECTOR_LOG_NOTE_LIMIT && !strv_has(notes, note))
		strv_push(notes, note);
	else
		mem_release(mark);
}

void injector_log_finish(struct injector_log *log, struct strv *notes)
{
	const char *key;
	json_t *event;

	json_object_foreach(log->events, key, event) {
		const char *name = mem_printf("%s-total", json_text_at(event, "event"));

		json_object_del(event, "event");
		if (json_integer_at(event, "count") > 1)
			door_tally_record(log->tally, name, json_incref(event));
	}
	log->events = NULL;
	for (size_t i = 0; i < COUNT(log->notes); i++)
		strv_extend(notes, &log->notes[i]);
}
