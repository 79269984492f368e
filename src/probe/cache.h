/*
 * The book: the trials that this machine has had, in STATE/probes/KEY, where a launch can read them
 * without SQLite. KEY changes with the host's name, its kernel, the domain and cordon's boundary.
 * The file has a line for each boundary: its name, a tab, and probe_result_to_json().
 */
#pragma once

#include "probe/result.h"
#include "sandbox/run/scratch.h"

struct probe_cache_entry {
	const char *name;
	const char *json;
	bool fresh; /* Taken through this book. */
};

/* Start it zeroed but for the first four. */
struct probe_cache {
	const char *image;	    /* For CONFINEMENT_CONTAINER, or NULL. */
	struct strv agent_writable; /* See struct request. */
	bool retry_failed;	    /* Take again each failed trial that is not fresh. */
	bool ignore_cache;	    /* Start from nothing, and try the door too. */

	struct probe_cache_entry *at;
	size_t count;
	bool loaded;
	bool changed; /* A trial was new, or gave another answer than before. */
	int lock;     /* Held, as is `scratch`, from the first trial that is taken. */
	struct scratch scratch;
	struct probe_result control;
	bool controlled[PART_COUNT];
};

/* Only what the book holds already. */
bool probe_cache_find(struct probe_cache *cache, const struct boundary *boundary,
		      struct probe_result *trial);
/* The same, or else takes the trial. One that was broken is always taken again. */
int probe_cache_get(struct probe_cache *cache, const struct boundary *boundary,
		    struct probe_result *trial, struct error *err);
/* Adds the parts that no choice depends on to a trial that probe_cache_get() gave. */
int probe_cache_complete(struct probe_cache *cache, struct probe_result *trial, struct error *err);
/* Replaces the file, if a trial was taken. */
int probe_cache_save(struct probe_cache *cache, struct error *err);
void probe_cache_close(struct probe_cache *cache);
