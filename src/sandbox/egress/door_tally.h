/*
 * Journals the decisions of the door (the egress proxy) without repeats, in the supervisor. The
 * first decision of each kind is a "door" event. Repeats and bytes go into "door-total" events.
 */
#pragma once

#include "sandbox/journal/journal.h"
#include "sandbox/net/door_protocol.h"

enum {
	/* The journal gets this many different "door" events for each decision. */
	DOOR_TALLY_LIMIT = 5000,
	/* It gets this many totals while the run lasts, and the final ones in any case. */
	DOOR_TALLY_INTERIM_LIMIT = 5000,
};

/* Start it zeroed, and set `journal`. */
struct door_tally {
	struct journal *journal; /* NULL if the run has no journal. */
	bool journal_failed;
	int64_t unrecorded; /* The decisions that no event names, because of the limit. */
	int64_t flush_at;   /* When door_tally_flush() is due, or 0 if there is nothing to write. */
	/* The rest is private. */
	struct {
		struct door_total *at;
		size_t count;
	} totals;
	json_t *places;	 /* From a decision, role and target to its index in `totals`. */
	json_t *reasons; /* Has a member for each "door" event. */
	size_t events[DOOR_DECISION_COUNT], totals_written;
};

/* Counts a decision or traffic. The report's enums must be valid and its strings terminated.
 * `unneeded` marks the refusal of a host that the agent does not need. */
void door_tally_add(struct door_tally *tally, const struct door_report *report, bool unneeded);
/* Journals each total that has changed. */
void door_tally_flush(struct door_tally *tally);
/* Appends any other event, and takes the reference to `fields`. */
void door_tally_record(struct door_tally *tally, const char *event, json_t *fields);
