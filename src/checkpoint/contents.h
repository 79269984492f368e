/* Copies the contents of listed files into the store, and back out. Runs in `cordon`. */
#pragma once

#include "base/buf.h"
#include "checkpoint/store.h"

struct contents_limits {
	uint64_t file, total; /* In bytes. */
	int64_t time_ms;
};

/* The limits of every checkpoint. */
extern const struct contents_limits contents_limits;

/*
 * Gives each regular file of `listing` either stored contents or a gap. A file that has not changed
 * since the `previous` listing, which may be empty, is not read again. Working files are taken
 * first, then git's directories, and ignored directories last. Fails if the store cannot be
 * written.
 */
int contents_store(const struct store *store, struct listing *listing,
		   const struct listing *previous, const struct contents_limits *limits,
		   struct error *err);
/* Reads an entry's stored contents into a new buffer, and fails unless they have its digest. */
int contents_read(const struct store *store, const struct listing *listing,
		  const struct entry *entry, struct buf *out, struct error *err);
