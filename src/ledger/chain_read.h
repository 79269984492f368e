/* Reads the chain, which is untrusted, in the cordon process. This header is private to ledger. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "sandbox/journal/seal.h"

struct chain_index {
	/*
	 * An object from each id to what the links say of it:
	 *   digests   an object from each digest in its journal that is linked, to the link's event
	 *   previous  the digest of the link before its start
	 *   ended, refusal, fetched (the digest of the whole file), and pruned (the mark)
	 *   broken    the number of a line that names it and does not fit its digest
	 */
	json_t *runs;
	json_t *links; /* An object whose keys are the digests of the refusals and the marks. */
	off_t offset;
	size_t lines;
	struct seal head;
};

/* Starts an index. The caller drops the references to `runs` and `links`. */
struct chain_index chain_index_new(void);
/* Adds the whole lines from `offset` on. */
int chain_index_feed(struct chain_index *index, FILE *chain, struct error *err);
/* Adds the links that were appended since the last call. A missing chain has none. */
int chain_index_update(struct chain_index *index, struct error *err);
