/*
 * Turns the reports of the door (the egress proxy) into journal events and into the notes that are
 * printed when the run ends. It runs in the supervisor.
 */
#pragma once

#include "sandbox/egress/door_tally.h"
#include "sandbox/net/allowlist.h"
#include "sandbox/net/door_protocol.h"

enum {
	DOOR_STATS_SUMMARY_LIMIT = 8, /* The summary names at most this many hosts. */
};

struct door_stats {
	struct door_tally tally;
	int64_t counts[DOOR_DECISION_COUNT];
	struct strv hosts; /* The hosts that were refused. */
	struct {
		struct strv flags; /* The flags that would allow it, quoted for a shell. */
		bool reached; /* It was reached after its last refusal, as after `cordon allow`. */
	} about[DOOR_STATS_SUMMARY_LIMIT]; /* One for each of `hosts`. */
	bool more_hosts;
	/* Refusals of these hosts are journalled, and the summary does not mention them. */
	struct allow_list unneeded;
	int64_t unneeded_count;
	/* The first failure that named a host, as "HOST: reason", or NULL. */
	const char *failure;
	/* Unless NULL, this hears of each refusal of a host that is not in `unneeded`. */
	void (*on_refusal)(void *context, const struct door_report *report);
	void *context;
	const char *broken; /* Why the door stopped before the run did, or NULL. */
};

/* Counts and journals one untrusted report. It ignores a report whose enums are out of range. */
void door_stats_add(struct door_stats *stats, struct door_report *report);
/* Journals the totals, if there was anything to count, and appends the closing notes to `notes`. */
void door_stats_finish(struct door_stats *stats, struct strv *notes);
