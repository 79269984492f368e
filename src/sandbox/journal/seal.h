/*
 * A sealed line is a JSON object whose last member is "digest": the digest of the previous line's
 * digest, followed by this line up to that member. Journals and the chain consist of such lines.
 */
#pragma once

#include <stdbool.h>

#include "base/json.h"

#define SEAL_KEY ",\"digest\":\""

enum {
	SEAL_DIGITS = 64,
	/* The bytes from SEAL_KEY to the closing brace. */
	SEAL_LENGTH = sizeof(SEAL_KEY) - 1 + SEAL_DIGITS + 2,
};

/* A line's digest. It is empty before the first line of a journal. */
struct seal {
	char hex[SEAL_DIGITS + 1];
};

/* Returns `entry` as a line that follows `*seal`, with its newline, and advances `*seal`. */
const char *seal_line(const json_t *entry, struct seal *seal);
/* Sets `*seal` to the digest that a line states, if it has one. `length` excludes the newline. */
bool seal_read(const char *line, size_t length, struct seal *seal);
/* Returns whether the line follows `*seal` unchanged, and then acts as seal_read(). */
bool seal_check(const char *line, size_t length, struct seal *seal);
