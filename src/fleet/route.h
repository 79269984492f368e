/*
 * A route says how to start cordon on another machine, by ssh or Slurm. Runs in the local cordon.
 */
#pragma once

#include "ledger/ledger.h"

/* A route with neither `ssh` nor `partition` leads to this machine. */
struct route {
	const char *ssh; /* The ssh destination. */
	/* The remote program, for ssh; NULL to find it on the remote PATH. */
	const char *cordon;
	const char *partition; /* The Slurm partition. */
	const char *node;      /* The node in that partition, or NULL to let Slurm choose. */
	/* The nodes on which Slurm may, and may not, place the job. */
	struct strv among, avoid;
	const char *job; /* The name of a job that Slurm places. */
	int64_t minutes; /* The job's time limit, or 0 for the partition's default. */
};

/* Returns the Slurm job inside which cordon was started, or NULL. srun then starts steps of it. */
const char *route_allocation(void);

/*
 * Rejects a route that ssh could parse as an option, or that a login shell could split or expand.
 */
int route_check(const struct route *route, struct error *err);
/* Returns the route as the text to store in a struct machine's `destination`. */
const char *route_store(const struct route *route);
/*
 * Reads a machine's route. Returns false if it has none, as for a machine known only from an
 * import.
 */
bool route_load(const struct machine *machine, struct route *route);
/* Returns the route for display, such as "ssh me@box". */
const char *route_text(const struct route *route);
/*
 * Appends the command that starts `cordon serve` by this route. ssh prompts only if `may_prompt`.
 */
int route_command(const struct route *route, bool may_prompt, struct strv *argv, struct error *err);
/* Returns the absolute path of a program on PATH, or NULL with `err` set. */
const char *route_program(const char *name, struct error *err);
