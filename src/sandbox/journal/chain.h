/*
 * The chain is the file STATE/chain, which orders the runs. Each sealed line of it is a link, which
 * names a run and a digest from its journal. It is only appended to, and a writer reads no more
 * than its last line. docs/audit.md has the reasons, and ledger/chain_verify.h the reader.
 */
#pragma once

#include "base/error.h"
#include "sandbox/journal/seal.h"

enum { CHAIN_FORMAT = 1, CHAIN_LINE_LIMIT = 4096, CHAIN_WAIT_MS = 30000 };

struct chain {
	int fd; /* It holds the lock, so close it right after chain_append(). */
	off_t size;
	struct seal head; /* The digest of the last link. */
};

const char *chain_path(void);
/* Returns what the first link follows: a digest of zeros. */
struct seal chain_origin(void);
/* Locks the chain and finds its head. Every failure here is the refusal `state-unwritable`. */
int chain_lock(struct chain *chain, struct error *err);
/* Appends a link with the members of `fields`, whose reference it takes. */
int chain_append(struct chain *chain, const char *event, json_t *fields, struct error *err);
/* Locks, appends and unlocks. Sets `*link`, unless that is NULL, to the new link's digest. */
int chain_add(const char *event, json_t *fields, struct seal *link, struct error *err);
