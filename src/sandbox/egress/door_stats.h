/* The supervisor's account of what the door reported: journal events, and a closing summary. */
#pragma once

#include "sandbox/net/door_protocol.h"
#include "sandbox/journal/journal.h"

enum {
	TALLY_JOURNAL_LIMIT = 5000, /* Events of each decision; later ones are only counted. */
	TALLY_SUMMARY_LIMIT = 8,    /* Hosts that the summary names. */
};

struct tally {
	struct journal *journal; /* Or NULL. */
	int64_t counts[DOOR_DECISION_COUNT];
	struct strv hosts; /* Refused ones, */
	struct strv rules; /* and what would allow them. */
	bool more_hosts;
	const char *failure; /* The first that has a host, as "HOST: why"; or NULL. */
	bool journal_failed;
	const char *broken; /* Why the door stopped before the run did, or NULL. */
};

void tally_add(struct tally *tally, struct door_report *report);
/* Journals the totals, if there was anything to count, and appends the summary. */
void tally_finish(struct tally *tally, struct strv *notes);
