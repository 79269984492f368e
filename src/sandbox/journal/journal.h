/*
 * A run's journal: STATE/runs/ID.jsonl, one JSON object a line, only ever appended to. Each has
 * "event" and "at". The first is "start", with "format"; a run that was seen to end has an "end".
 */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum {
	JOURNAL_FORMAT = 1,
	JOURNAL_SIZE_LIMIT = 16 << 20,
	JOURNAL_KEEP_DAYS = 90,
	JOURNAL_KEEP_COUNT = 5000,
};

struct journal;

/* Writes the "start" event, or refuses with `state-unwritable`. Takes `start`'s reference. */
struct journal *journal_create(const char *id, json_t *start, struct error *err);
/* Takes `fields`' reference. With a NULL journal it does nothing else. */
int journal_append(struct journal *journal, const char *event, json_t *fields, struct error *err);
void journal_close(struct journal *journal);

/* The ids of the journals, oldest first. */
struct strv journal_list(void);
/*
 * A run as one object: the members of its "start" and "end", "started_at", "ended_at", "ending"
 * ("running" or "cut" with no end), and the other events in "events". ENOENT if there is none.
 */
json_t *journal_read(const char *id, struct error *err);
/* Removes finished journals past either limit above. It looks at most once an hour. */
void journal_prune(void);
