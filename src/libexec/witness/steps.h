/* The witness's steps: see witness.h. */
#pragma once

enum { STEP_BROKEN = 255 }; /* No errno, and it fits in an exit status. */

struct witness {
	const char *self;
	const char *nonce;
	int report; /* Or -1. */
};

struct witness_step {
	const char *name;
	/* Returns 0, an errno or STEP_BROKEN. */
	int (*attempt)(struct witness *witness, const char *operand);
};

/* Ends in a NULL name. */
extern const struct witness_step steps[];

/* The first argument of the copies that deep-write starts: then DEPTH, NONCE and PATH. */
#define STEP_DESCEND "--descend"
int step_descend(struct witness *witness, int depth, const char *path);
