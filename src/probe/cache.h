/*
 * The book: the trials that this machine has had, in STATE/probes/KEY, where a launch can read them
 * without SQLite. KEY changes with the host's name, its kernel, the domain and cordon's boundary.
 * The file has a line for each boundary: its name, a tab, and trial_to_json().
 */
#pragma once

#include "probe/result.h"
#include "sandbox/run/scratch.h"

struct page {
	const char *name;
	const char *json;
	bool fresh; /* Taken through this book. */
};

/* Start it zeroed but for the first three. */
struct book {
	const char *image; /* For CONFINEMENT_CONTAINER, or NULL. */
	bool doubt;	   /* Take again each failed trial that is not fresh. */
	bool thorough;	   /* Start from nothing, and try the door too. */

	struct page *at;
	size_t count;
	bool loaded;
	bool changed; /* A trial was new, or gave another answer than before. */
	int lock;     /* Held, as is `scratch`, from the first trial that is taken. */
	struct scratch scratch;
	struct trial control;
	bool controlled[PART_COUNT];
};

/* Only what the book holds already. */
bool book_find(struct book *book, const struct boundary *boundary, struct trial *trial);
/* The same, or else takes the trial. One that was broken is always taken again. */
int book_get(struct book *book, const struct boundary *boundary, struct trial *trial,
	     struct error *err);
/* Adds the parts that no choice depends on to a trial that book_get() gave. */
int book_complete(struct book *book, struct trial *trial, struct error *err);
/* Replaces the file, if a trial was taken. */
int book_save(struct book *book, struct error *err);
void book_close(struct book *book);
