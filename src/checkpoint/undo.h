/*
 * Puts back what a checkpoint's run changed. undo.c decides what to do, from three listings: before
 * the run, after it, and now. restore.c does it. Runs in the `cordon` process, outside the
 * boundary.
 */
#pragma once

#include "checkpoint/checkpoint.h"

/* This file exists, beside the checkpoint's listings, while an undo of it is unfinished. */
#define UNDO_MARK ".undoing"

struct undo_step {
	const char *path;
	/* What is there, and what will be: an entry of the first listing. Either may be NULL. */
	const struct entry *now, *wanted;
	const char *obstacle; /* Why the path is left alone, or NULL. */
};

struct undo {
	const struct checkpoint *checkpoint;
	struct listing now;
	struct undo_step *at; /* In listing_order(). */
	size_t count;
	bool whole;	/* No paths were chosen. */
	const char *id; /* Set by undo_apply(): the checkpoint that undoes the undo. */
};

/* Plans to undo the changes at or beneath the absolute `paths`, or all if there are none. */
int undo_plan(struct undo *undo, const struct checkpoint *checkpoint, const struct strv *paths,
	      struct error *err);
/*
 * Stores a checkpoint of the present, and takes each step that has no obstacle. A step that fails
 * gets one. Fails, with nothing changed, only if that checkpoint cannot be stored.
 */
int undo_apply(struct undo *undo, struct error *err);
