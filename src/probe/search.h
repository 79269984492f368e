/* The order of preference among boundaries, and what a book says of each confinement and rung. */
#pragma once

#include "probe/cache.h"
#include "probe/select.h"

struct probe_requirements {
	bool wall;
	enum rung rung; /* RUNG_NONE for any. */
	bool door;
};

/* A confinement with each isolation that it can have, best first, and no wall. */
struct boundaries search_variants(enum confinement confinement);
/*
 * The best boundary of a confinement that holds and meets the wish, taking trials until it is
 * found. Returns 1, or 0 if there is none.
 */
int search_best(struct probe_cache *cache, enum confinement confinement,
		const struct probe_requirements *requirements, struct probe_result *trial,
		struct error *err);

/* These take no trial. Each fills `trial` with the one that decides, zeroed if there is none. */
struct probe_status search_variant(struct probe_cache *cache, const struct boundary *shape,
				   struct probe_result *trial);
struct probe_status search_confinement(struct probe_cache *cache, enum confinement confinement,
				       struct probe_result *trial);
/* Around `confinement`, or around any for CONFINEMENT_AUTO. */
struct probe_status search_rung(struct probe_cache *cache, enum rung rung,
				enum confinement confinement, struct probe_result *trial);
/* Whether one of those replies is of something that might work, and was not tried. */
bool search_is_open(const struct probe_status *reply);

/*
 * A first launch probes for itself, but not on a Mac, where cordon has never been measured: there
 * this refuses until `cordon probe` has put a passed trial in the book.
 */
int search_require_probe(struct probe_cache *cache, const char *platform, struct error *err);
