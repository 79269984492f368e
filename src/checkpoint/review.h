/*
 * A review finds what a run left in the workspace that something outside the sandbox will obey. It
 * sets aside what git would execute, and reports the rest. Every real run has one. A file in
 * STATE/reviews stands for it until it is done, so that the next cordon can finish it if this one
 * is killed. Runs in the `cordon` process, outside the boundary.
 */
#pragma once

#include "checkpoint/checkpoint.h"

struct review {
	const char *id;
	/* A short search from before the run. Its `taken` is when the run began. */
	struct listing before;
	struct strv reach;	      /* The trees in which something may be renamed. */
	struct strv guarded;	      /* Paths that the plan protects, or reports by itself. */
	struct strv watch, forbidden; /* The plan's `watch` and `must_not_appear`. */
	int pending;		      /* The locked file in STATE/reviews, or -1. */
	const char *failure;	      /* Why there is no such file, or NULL. */
};

struct findings {
	struct strv changes; /* Phrases that follow "the run". What was set aside comes first. */
	struct strv notes;
	bool partial; /* A part of the workspace was not searched. */
	bool renamed;
};

/* Call it just before the command starts, and review_close() whatever happens then. */
void review_begin(struct review *review, const struct plan *plan);
/*
 * Call it when no process of the run is left. It uses the two listings of `checkpoint`. If that is
 * NULL, it searches the workspace for about a hundredth of `duration_ms`.
 */
struct findings review_end(const struct review *review, const struct checkpoint *checkpoint,
			   int64_t duration_ms);
void review_close(struct review *review);
/* Finishes each review whose cordon is gone, and passes the result to `tell`. */
void review_recover(void (*tell)(const struct review *review, const struct findings *found));
