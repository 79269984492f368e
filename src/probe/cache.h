/*
 * The probe cache holds the probe results of this machine in STATE/probes/KEY, where a launch can
 * read them without SQLite. KEY is a digest of the host name, the kernel, the domain (a fingerprint
 * of whatever confines cordon itself), the boundary digest and cordon's version. Each line of the
 * file is a boundary's name, a tab, and probe_result_to_json(). Runs in the cordon process.
 */
#pragma once

#include "probe/result.h"
#include "sandbox/run/scratch.h"

struct probe_cache_entry {
	const char *name;
	const char *json;
	bool fresh; /* It was probed by this process, not read from the file. */
};

/* The caller sets the first four members and leaves the others zeroed. */
struct probe_cache {
	const char *image;	    /* For CONFINEMENT_CONTAINER, or NULL. */
	struct strv agent_writable; /* See struct request. */
	bool retry_failed;	    /* Probe again where the file records a failure. */
	bool ignore_cache;	    /* Ignore the file, and check the door (egress proxy) too. */

	struct probe_cache_entry *at;
	size_t count;
	bool loaded;
	bool changed; /* A result is new, or its answer differs from the cached one. */
	int lock;     /* The lock and `scratch` are held from the first launch until the close. */
	struct scratch scratch;
	/* The same checks with no confinement, and which parts of them have been run. */
	struct probe_result control;
	bool controlled[PART_COUNT];
};

/* Fills `result` from the cache, and returns false if it is not there. Launches nothing. */
bool probe_cache_find(struct probe_cache *cache, const struct boundary *boundary,
		      struct probe_result *result);
/*
 * Fills `result` from the cache, or else by probing the boundary. A stored result whose answer is
 * ANSWER_BROKEN is always probed again.
 */
int probe_cache_get(struct probe_cache *cache, const struct boundary *boundary,
		    struct probe_result *result, struct error *err);
/*
 * Adds PART_GIT and PART_INIT to a result that probe_cache_get() has just probed. They only find
 * gaps, so the choice of a boundary does not wait for them.
 */
int probe_cache_complete(struct probe_cache *cache, struct probe_result *result, struct error *err);
/* Replaces the cache file, if anything was probed. */
int probe_cache_save(struct probe_cache *cache, struct error *err);
/* Removes the scratch directory and releases the lock, if they are held. */
void probe_cache_close(struct probe_cache *cache);
