/*
 * Parses untrusted JSON in bounded memory, in any process. jansson needs about 240 bytes for the
 * two bytes "{}", so a limit on the length of a text does not usefully limit its parsed size.
 */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum { JSON_ALLOWANCE_BASE = 4 << 20, JSON_ALLOWANCE_FACTOR = 24, JSON_ALLOWANCE_LIMIT = 64 << 20 };

/* Returns the memory that the values in `length` bytes of JSON may take, besides their text. */
size_t json_allowance(size_t length);
/*
 * Parses with jansson's `flags`, and subtracts the values' estimated memory from `*allowance`.
 * Returns a new reference, or NULL if the text is not JSON or needs more than the allowance.
 */
json_t *json_load_within(const char *bytes, size_t length, size_t flags, size_t *allowance,
			 struct error *err);
/* Does the same within the text's own json_allowance(). */
json_t *json_load_bounded(const char *bytes, size_t length, size_t flags, struct error *err);
/*
 * Returns the first comma, colon or closing bracket that is outside any string and any bracket
 * opened from `at` on, or `end` if there is none. It does not validate the value before it.
 */
const char *json_value_end(const char *at, const char *end);
