/* The table of steps that cordon-witness can attempt. probe/witness_protocol.h describes each. */
#pragma once

#include <stdbool.h>

/* This result means that a step could not be attempted. It is no errno, and fits an exit status. */
enum { STEP_BROKEN = 255 };

struct witness {
	const char *self;
	const char *nonce;
	int report; /* A file that also receives the results, or -1. */
	bool quiet; /* The results do not go to standard output. */
};

struct witness_step {
	const char *name;
	/* Returns 0, an errno or STEP_BROKEN. */
	int (*attempt)(struct witness *witness, const char *operand);
};

/* The table ends with an entry whose name is NULL. */
extern const struct witness_step steps[];

/*
 * The deep-write step executes the witness again, with this argument and then DEPTH, NONCE and
 * PATH.
 */
#define STEP_DESCEND "--descend"
/* Continues deep-write in such a copy, and returns the exit status that encodes the result. */
int step_descend(struct witness *witness, int depth, const char *path);
