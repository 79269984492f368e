/*
 * What cordon keeps about one real configuration file or directory of hooks, in STATE/git/1/KEY,
 * where 1 is the format and KEY is a digest of the real path. Runs in the `cordon` process.
 *
 *   trusted   the image (see entries.h) of the real path when it was last known to be the user's
 *   users     locked, shared, by each live run; it holds "1" while a run may have written the real
 *             path, so that the next cordon knows of a run that was killed
 *   C.copy    the private copy that is mounted in runs, where C is a digest of their checkout
 *   C.base    the image from which that copy was made; what differs from it is held
 *   C.about   the checkout, the real path and its kind, each ended by a NUL
 *   C.state   a stamp of all these, and what is held, so that an unchanged store costs little
 *
 * Each checkout has its own copy, so that a hook from one worktree does not run in another's runs.
 */
#pragma once

#include "sandbox/git/entries.h"

struct git_store {
	const char *path, *checkout; /* Both are real paths. */
	bool hooks;
	const struct git_format *format;
	const char *directory;
	const char *copy; /* The path of C.copy. */
	struct git_tool tool;

	/* git_reconcile() sets these. */
	struct strv held;    /* The name of each setting or hook that is held. */
	const char *digest;  /* Of those changes. */
	const char *told;    /* The digest that the user was last told of. */
	const char *stamp;   /* See C.state. */
	struct strv notices; /* What was set aside or dropped, a phrase each. */
};

struct git_stores {
	struct git_store *at;
	size_t count;
};

/* store.c */
/* Fills in `store`, and creates its directory and an empty copy if they are missing. */
int git_store_open(struct git_store *store, const char *path, bool hooks, const char *checkout,
		   const struct strv *agent_writable, struct error *err);
/* Finds the stores of the innermost checkout that holds the real `directory`. */
int git_store_find(const char *directory, const struct strv *agent_writable,
		   struct git_stores *stores, struct error *err);
/* Returns a descriptor that keeps other cordons out of the store until it is closed, or -1. */
int git_store_lock(const struct git_store *store, struct error *err);
/* The path of one of the checkout's own files, such as C.base for "base". */
const char *git_store_file(const struct git_store *store, const char *suffix);
/* The real path as the user knows it: relative to the checkout, if it lies there. */
const char *git_store_name(const struct git_store *store);
void git_store_load_state(struct git_store *store);
int git_store_save_state(const struct git_store *store, struct error *err);
/* The next four need the store's lock. This one opens `users`, or returns -1. */
int git_store_open_users(const struct git_store *store, struct error *err);
/* Whether a run may have written the real path since `trusted` was saved. */
bool git_store_is_exposed(int users);
/* Counts the caller as a live run that may write the real path, until `users` is closed. */
int git_store_expose(int users, struct error *err);
/* Call it when the real path has been screened. It clears the mark unless another run is live. */
void git_store_release(int users);

/* reconcile.c */
/*
 * Brings the real path and the copy together, and needs the store's lock. With `screen`, whatever
 * is not harmless and has appeared in the real path is first moved to the copy. Then the copy's
 * harmless changes go to the real path, and the host's changes come to the copy.
 */
int git_reconcile(struct git_store *store, bool screen, struct error *err);
/*
 * Reconciles, and gives the held changes. `real` receives the entries that they would change. This
 * and the next two take the store's lock themselves.
 */
int git_held_list(struct git_store *store, struct git_entries *changes, struct git_entries *real,
		  struct error *err);
/*
 * Makes exactly `changes`, from git_held_list(), in the real path; or with `discard` takes them out
 * of the copy. Fails if something else is held by now.
 */
int git_held_decide(struct git_store *store, const struct git_entries *changes, bool discard,
		    struct error *err);
