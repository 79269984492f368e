/* BLAKE2b-256 digests in hexadecimal, as `b2sum -l 256` prints them, for any process. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Returns the digest of `length` bytes. */
const char *digest_bytes(const void *bytes, size_t length);
/* Returns the first 16 characters of the digest of `text`, for use in a file name. */
const char *digest_key(const char *text);
/* Returns the digest of a file's contents, or NULL if the file cannot be read. */
const char *digest_file(const char *path, struct error *err);
