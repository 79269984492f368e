/*
 * A checkpoint is a pair of stored listings, from before and after a run or an undo. This is where
 * listing, storing and comparing meet. Runs in the `cordon` process, outside the boundary.
 */
#pragma once

#include "checkpoint/compare.h"
#include "checkpoint/store.h"
#include "sandbox/plan/plan.h"

struct checkpoint {
	const char *id;
	struct store store;
	struct listing before, after;
	bool stored; /* The store has `before`. */
	/* No listing was stored when the run ended, so `after` shows the files as they are now. */
	bool open_ended;
};

/* The workspace and its git directories, as far as the run can write them. It may have no root. */
struct scope checkpoint_scope(const struct plan *plan);
/*
 * These two list the scope before and after the run `id`, and store the listing with its contents.
 * Even if they fail, the listing is there to compare. Both leave the store closed, so that no
 * descriptor of it reaches the run.
 */
int checkpoint_begin(struct checkpoint *checkpoint, const char *id, const struct scope *scope,
		     struct error *err);
int checkpoint_end(struct checkpoint *checkpoint, struct error *err);
/* Removes the checkpoint of a run that never started. */
void checkpoint_discard(const struct checkpoint *checkpoint);
/* Reads the checkpoint `id`, and leaves its store open. Returns 1, 0 if there is none, or -1. */
int checkpoint_load(struct checkpoint *checkpoint, const char *id, struct error *err);
/* Lists a loaded checkpoint's scope as it is now, with stored contents. The listing is not saved.
 */
int checkpoint_present(const struct checkpoint *checkpoint, struct listing *now, struct error *err);
