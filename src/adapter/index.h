/*
 * The index says which commands and npm packages each profile claims, so that a launch can find
 * its vendor without parsing every profile. Its functions run in the supervisor or a measurement
 * worker.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

struct index_entry {
	const char *name, *file;
	/* A broken profile has no packages, and the commands that can still be read from it. */
	struct strv commands, packages;
	bool broken;
};

struct profile_index {
	struct index_entry *at; /* A profile comes before those of the same name that it hides. */
	size_t count;
	const struct error *fault; /* Why a directory of profiles is left out, or NULL. */
};

/* Lists the profiles, and takes their claims from a cache unless one of them has changed. */
const struct profile_index *index_load(void);
/* Fails if a directory of profiles could not be listed. */
int index_check(const struct profile_index *index, struct error *err);
/* Returns the first entry with this name, which hides any others, or NULL. */
const struct index_entry *index_find(const struct profile_index *index, const char *name);
/* Returns the command of each profile. */
struct strv index_commands(const struct profile_index *index);
/* Returns the names of the broken profiles whose command is unknown. */
struct strv index_unclaimed(const struct profile_index *index);
