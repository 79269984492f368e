/*
 * Searches the boundaries in order of preference, and says what the probe cache holds about each
 * confinement and each rung (method of network isolation). A variant is a confinement together with
 * one choice of namespaces, its `isolation`. Runs in the cordon process.
 */
#pragma once

#include "probe/cache.h"
#include "probe/select.h"

struct probe_requirements {
	bool wall;	/* The network must be isolated. */
	enum rung rung; /* The rung to use, or RUNG_NONE for any. */
	bool door;	/* The rung must support the egress proxy. */
};

/* Returns a confinement's variants, best first, each with no wall. */
struct boundaries search_variants(enum confinement confinement);
/*
 * Finds the best boundary of a confinement that holds and meets `requirements`, probing those that
 * are not cached. Returns 1 with `result` filled in, 0 if there is none, or -1.
 */
int search_best(struct probe_cache *cache, enum confinement confinement,
		const struct probe_requirements *requirements, struct probe_result *result,
		struct error *err);

/*
 * Says whether a variant holds. This function and the next two only read the cache. Each fills
 * `result` with the probe result that decides the answer, or zeroes it if there is none.
 */
struct probe_status search_variant(struct probe_cache *cache, const struct boundary *variant,
				   struct probe_result *result);
/* Says whether any variant of a confinement holds. */
struct probe_status search_confinement(struct probe_cache *cache, enum confinement confinement,
				       struct probe_result *result);
/* Says whether a rung holds around `confinement`, or around any for CONFINEMENT_AUTO. */
struct probe_status search_rung(struct probe_cache *cache, enum rung rung,
				enum confinement confinement, struct probe_result *result);
/* Says whether a status from those three is about something untried that might work. */
bool search_is_untried(const struct probe_status *status);

/*
 * On macOS, where cordon has never been measured, this refuses until `cordon probe` has cached a
 * pass. Elsewhere it returns 0, since the first launch probes for itself.
 */
int search_require_probe(struct probe_cache *cache, const char *platform, struct error *err);
