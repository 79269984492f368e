/* The order of preference among boundaries, and what a book says of each confinement and rung. */
#pragma once

#include "probe/select.h"
#include "probe/cache.h"

struct wish {
	bool wall;
	enum rung rung; /* RUNG_NONE for any. */
	bool door;
};

/* A confinement with each isolation that it can have, best first, and no wall. */
struct boundaries search_shapes(enum confinement confinement);
/*
 * The best boundary of a confinement that holds and meets the wish, taking trials until it is
 * found. Returns 1, or 0 if there is none.
 */
int search_best(struct book *book, enum confinement confinement, const struct wish *wish,
		struct trial *trial, struct error *err);

/* These take no trial. Each fills `trial` with the one that decides, zeroed if there is none. */
struct reply search_shape(struct book *book, const struct boundary *shape, struct trial *trial);
struct reply search_confinement(struct book *book, enum confinement confinement,
				struct trial *trial);
/* Around `confinement`, or around any for CONFINEMENT_AUTO. */
struct reply search_rung(struct book *book, enum rung rung, enum confinement confinement,
			 struct trial *trial);
/* Whether one of those replies is of something that might work, and was not tried. */
bool search_is_open(const struct reply *reply);

/*
 * A first launch probes for itself, but not on a Mac, where cordon has never been measured: there
 * this refuses until `cordon probe` has put a passed trial in the book.
 */
int search_require_probe(struct book *book, const char *platform, struct error *err);
