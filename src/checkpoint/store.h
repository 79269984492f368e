/*
 * The store keeps listings and their contents in STATE/checkpoints, which no run can reach, with a
 * directory for each workspace. A listing appears by a rename, after the pack that it refers to is
 * complete, and neither changes again. So writers need not exclude each other, and one that is
 * killed leaves only files that nothing refers to. Runs in the `cordon` process.
 */
#pragma once

#include "base/error.h"
#include "checkpoint/listing.h"

#define STORE_BEFORE ".before"
#define STORE_AFTER ".after"
#define STORE_PACK ".pack"

/* One workspace's part of the store. While it is open, nothing is pruned. */
struct store {
	const char *directory;
	int lock; /* Start it as -1. */
};

void store_close(struct store *store);
#define auto_store __attribute__((cleanup(store_close)))

/* The path of the whole store, and those of its workspaces' directories. */
const char *store_top(void);
struct strv store_directories(void);
/* Opens the part for the real path `workspace`, and creates it if it is missing. */
int store_open(struct store *store, const char *workspace, struct error *err);
/* Opens the part that has the checkpoint `id`. Returns 1, 0 if there is none, or -1. */
int store_open_for(struct store *store, const char *id, struct error *err);
/* Returns a descriptor that holds the whole store alone, or -1 at once if it is in use. */
int store_lock_all(void);

/* The ids of the checkpoints in a workspace's `directory`, oldest first. */
struct strv store_ids(const char *directory);
/* The path of the file whose name is `id` followed by `suffix`. */
const char *store_path(const struct store *store, const char *id, const char *suffix);
/* These two write and read a listing. A missing one sets `err->errnum` to ENOENT. */
int store_save(const struct store *store, const char *id, const char *suffix,
	       const struct listing *listing, struct error *err);
int store_load(const struct store *store, const char *id, const char *suffix,
	       struct listing *listing, struct error *err);
/* Returns the workspace's newest listing, or an empty one if that cannot be read. */
struct listing store_newest(const struct store *store);
/* Makes a private directory for temporary files, which the caller removes. NULL on failure. */
const char *store_scratch(const struct store *store, struct error *err);
/* Whether the journal of the run `id` has this "ending", such as "running" or "cut". */
bool store_run_is(const char *id, const char *ending);
