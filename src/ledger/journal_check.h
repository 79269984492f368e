/* Checks the digests within one journal, which is untrusted. Runs in the cordon process. */
#pragma once

#include "base/json.h"
#include "sandbox/journal/seal.h"

struct journal_check {
	json_t *digests;  /* A new object whose keys are the digests that the lines state. */
	json_t *start;	  /* A new reference to the first line, or NULL if that is not JSON. */
	size_t lines;	  /* The number of whole lines. */
	size_t bad_line;  /* The first line, from 1, that does not fit its digest, or 0. */
	size_t misplaced; /* The first line that cordon would not have written there, or 0. */
	struct seal end;  /* The digest of the run's end, which is empty if it has none. */
	bool torn;	  /* Part of a line follows the last whole one, as after `kill -9`. */
};

struct journal_check journal_check(const char *text, size_t length);
void journal_check_free(struct journal_check *check);
