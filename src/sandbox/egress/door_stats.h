/* The supervisor's account of what the door reported: journal events, and a closing summary. */
#pragma once

#include "sandbox/journal/journal.h"
#include "sandbox/net/door_protocol.h"

enum {
	DOOR_STATS_JOURNAL_LIMIT = 5000, /* Events of each decision; later ones are only counted. */
	DOOR_STATS_SUMMARY_LIMIT = 8,	 /* Hosts that the summary names. */
};

struct door_stats {
	struct journal *journal; /* Or NULL. */
	int64_t counts[DOOR_DECISION_COUNT];
	struct strv hosts; /* Refused ones, */
	struct strv rules; /* and what would allow them. */
	bool more_hosts;
	const char *failure; /* The first that has a host, as "HOST: why"; or NULL. */
	bool journal_failed;
	const char *broken; /* Why the door stopped before the run did, or NULL. */
};

void door_stats_add(struct door_stats *stats, struct door_report *report);
/* Journals the totals, if there was anything to count, and appends the summary. */
void door_stats_finish(struct door_stats *stats, struct strv *notes);
