/* Keeps the store within its limits. Runs in the `cordon` process, after a run. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct prune_limits {
	int64_t age_ms;
	uint64_t bytes; /* For the whole store. */
	size_t count;	/* Checkpoints of one workspace. */
	/* A checkpoint this young may belong to a run that has no journal yet, so it stays. */
	int64_t grace_ms;
};

extern const struct prune_limits prune_limits;

/*
 * Removes the oldest checkpoints until the limits hold, and then the files that no listing refers
 * to. The checkpoint `keep` stays, as does each live run's. It does nothing while the store is
 * open.
 */
void prune_store(const struct prune_limits *limits, const char *keep);
/* Calls prune_store() with the usual limits, unless that was done in the last ten minutes. */
void prune_when_due(const char *keep);
