/* Fuzzes the reader of stored listings. The checksum is added here, so that inputs get past it. */
#include <stdint.h>
#include <stdlib.h>

#include "checkpoint/classify.h"
#include "checkpoint/compare.h"
#include "checkpoint/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const struct listing *listing)
{
	const struct listing empty = { .scope = listing->scope };
	const struct buf bytes = format_encode(listing);
	struct listing again;
	struct error err;

	if (format_decode(&bytes, &again, &err) < 0 || compare_listings(listing, &again).count)
		abort();
	compare_listings(listing, &empty);
	list_foreach(entry, listing) {
		if (listing_find(listing, entry->path) != entry ||
		    (entry->stored && entry->pack >= listing->packs.count))
			abort();
		classify_executes(&listing->scope, entry->path);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const void *mark = mem_mark();
	struct buf bytes = { 0 };
	struct listing listing;
	struct error err;

	buf_add(&bytes, data, size);
	format_decode_head(&bytes, &listing, &err);
	format_seal(&bytes);
	if (format_decode(&bytes, &listing, &err) == 0)
		check(&listing);
	mem_release(mark);
	return 0;
}
