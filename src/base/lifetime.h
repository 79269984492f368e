/*
 * Frees what one pass of a long loop has used, in any process: both its memory (see mem.h) and the
 * values that it gave to json_keep(). Nothing that outlives the pass may point into either.
 */
#pragma once

#include <stddef.h>

struct lifetime {
	const void *memory;
	size_t kept;
};

struct lifetime lifetime_begin(void);
/* Frees all that was allocated or kept since lifetime_begin(). It may be called again later. */
void lifetime_end(struct lifetime lifetime);
