/*
 * Reduces the journals of a period to what a sign-off needs: which runs were gated, unconfined,
 * widened or idle, and which hosts they reached. The caller must escape all text. Runs in the
 * cordon process.
 */
#pragma once

#include "report/describe.h"

enum run_trait {
	TRAIT_ANY,
	TRAIT_GATED,	  /* A measurement permitted the launch. */
	TRAIT_FLOORED,	  /* Its plan was checked against a floor. */
	TRAIT_UNCONFINED, /* It had no file boundary. */
	TRAIT_OPEN,	  /* Its egress was not cut. */
	TRAIT_WIDENED,	  /* `cordon allow` added to its grant. */
	TRAIT_OVERRIDING, /* It overrode a setting of the system's file. */
	TRAIT_IDLE,	  /* It exited with 0, and left no work. */
	TRAIT_UNCHAINED,  /* No digest vouches for its journal. */
	TRAIT_DOUBTFUL,	  /* Its journal is damaged, or fails verification. */
	TRAIT_COUNT,
};

/* Each trait's name, which is also a CSS class, and its label. */
extern const struct trait_name {
	const char *name, *label;
} trait_names[TRAIT_COUNT];

struct run_digest {
	const char *id, *machine, *started_at, *project, *outcome;
	const char *vendor; /* NULL for a plain command. */
	const char *cell;   /* The cell that permitted the launch, or NULL. */
	unsigned traits;    /* Bit N stands for trait N. */
	struct strv hosts;  /* Those that it reached through the egress proxy, as HOST:PORT. */
	struct facts facts;
};

/* Which runs there are in a period: this machine's, fetched ones and imported ones. */
struct run_index {
	int64_t since;	      /* In milliseconds since 1970. */
	json_t *machines;     /* From each machine's name to the ids of its runs, newest first. */
	json_t *verified;     /* From chain_verify(), or NULL. */
	struct strv problems; /* A sentence for each run that is missing or cannot be read. */
};

/* One machine's runs in the period, newest first. */
struct run_period {
	struct run_digest *at;
	size_t count;
};

struct run_index run_index_load(int64_t since);
struct run_period run_period_load(const struct run_index *index, const char *machine);
