/*
 * A run's journal is the file STATE/runs/ID.jsonl, to which the supervisor appends one JSON object
 * a line. Each object has "event" and "at". The first event is "start", which also has "format". If
 * the supervisor saw the run end, there is an "end" event. Each line is sealed (seal.h), and the
 * start, each widening and the end are linked into the chain (chain.h).
 */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum {
	JOURNAL_FORMAT = 1,
	JOURNAL_SIZE_LIMIT = 16 << 20,
};

struct journal;

/*
 * Creates and locks the journal, and writes the "start" event with the members of `start`, whose
 * reference it takes. On failure it returns NULL with the refusal `state-unwritable`.
 */
struct journal *journal_create(const char *id, json_t *start, struct error *err);
/*
 * Appends an event with the members of `fields`, whose reference it takes. With a NULL journal it
 * only drops that reference.
 */
int journal_append(struct journal *journal, const char *event, json_t *fields, struct error *err);
/* Closes and unlocks the journal, which marks the run as over. `journal` may be NULL. */
void journal_close(struct journal *journal);

/* Returns the ids of the journals that were written here or fetched, oldest first. */
struct strv journal_list(void);
/* Returns those and the ids of imported runs, which are only for showing. */
struct strv journal_list_all(void);
const char *journal_path(const char *id);
/* The file of an imported run: a line that says how it arrived, and then its journal. */
const char *journal_imported_path(const char *id);
bool journal_is_live(const char *id);
/*
 * Returns a run as one new object. It has the members of the "start" and "end" events,
 * "started_at", "ended_at", "ending" ("running" or "cut" if there is no end), and the other events
 * in "events". If a part is missing or unreadable, "damage" says which, and "ending" is "unknown"
 * if the end may be in that part. On failure it returns NULL, with ENOENT in `err->errnum` if there
 * is no such run.
 */
json_t *journal_read(const char *id, struct error *err);
/* Opens a journal for reading as it grows. A shared flock() fails while the run is live. */
int journal_open(const char *id, struct error *err);
