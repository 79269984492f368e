/* A listing as it is stored, which docs/undo.md describes. Runs in the `cordon` process. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "checkpoint/listing.h"

enum { FORMAT_NUMBER = 1, FORMAT_SIZE_LIMIT = 512 << 20, FORMAT_PACK_LIMIT = 1024 };

struct buf format_encode(const struct listing *listing);
/*
 * Reads a stored listing. It fails unless the checksum is right, and each path is in order, lies in
 * a root and has no empty, "." or ".." component.
 */
int format_decode(const struct buf *bytes, struct listing *listing, struct error *err);
/* Reads only what precedes the entries, from the start of a stored listing, with no checksum. */
int format_decode_head(const struct buf *bytes, struct listing *listing, struct error *err);
/* Appends the checksum that ends a stored listing. */
void format_seal(struct buf *bytes);
