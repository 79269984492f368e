/*
 * Turns what happens in cordon-injector into journal events and into the notes that are printed
 * when the run ends. The first event of each kind is written at once, and repeats are counted. Runs
 * in the supervisor.
 */
#pragma once

#include "sandbox/egress/door_tally.h"
#include "sandbox/net/injector_protocol.h"

enum {
	/* For each decision, this many events name a request. Later ones name only the host. */
	INJECTOR_LOG_REQUEST_LIMIT = 500,
	INJECTOR_LOG_EVENT_LIMIT = 1000, /* The most events for each decision. */
	INJECTOR_LOG_NOTE_LIMIT = 3,	 /* The most notes for each decision. */
};

/* Start it zeroed, and set `tally`, which writes the events. */
struct injector_log {
	struct door_tally *tally;
	json_t *events; /* From an event's text to the event, with its count so far. */
	size_t written[INJECTOR_EVENT_COUNT];
	struct strv notes[INJECTOR_EVENT_COUNT];
};

/*
 * `name` is that of the report's credential. The report's event must be valid and its strings
 * terminated. INJECTOR_EXPIRED and INJECTOR_STALE stand for a renewal that has ended, and that
 * failed if there is a reason.
 */
void injector_log_add(struct injector_log *log, const struct injector_report *report,
		      const char *name);
/* Journals the count of each event that was repeated, and appends the closing notes to `notes`. */
void injector_log_finish(struct injector_log *log, struct strv *notes);
