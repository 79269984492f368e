/* Clocks, timestamps, and identifiers that sort by creation time, for any process. */
#pragma once

#include <stdint.h>

/* Returns CLOCK_MONOTONIC in milliseconds. */
int64_t clock_ms(void);
/*
 * Returns the poll() timeout that ends at `deadline`, a clock_ms() value. A deadline of 0 means
 * none, and gives -1.
 */
int clock_until(int64_t deadline);
/* Returns the present time in milliseconds since 1970. */
int64_t clock_now_ms(void);
/* Returns the present UTC time as RFC 3339 with milliseconds. Such timestamps sort as text. */
const char *clock_now(void);
/* Formats milliseconds since 1970 in the same way. */
const char *clock_format(int64_t time_ms);
/* Converts a well-formed RFC 3339 time to milliseconds since 1970. NULL gives 0. */
int64_t clock_parse(const char *text);
/*
 * Returns a new identifier: `kind` ('r' for a run, 'c' for a cell, 'p' for a probe), then 8
 * characters of time and 7 random ones.
 */
const char *clock_new_id(char kind);
/* Returns when `id` was made, in milliseconds since 1970, or 0 if it is not an identifier. */
int64_t clock_id_time(const char *id);
