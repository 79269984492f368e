/*
 * Numbers as people write them, for any process. Each parser returns false unless the whole text is
 * valid.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define DURATION_LIMIT_MS (365LL * 24 * 3600 * 1000)
#define PERIOD_LIMIT_MS (100 * DURATION_LIMIT_MS)

/* Parses plain decimal digits whose value is from `least` to `most`. */
bool number_parse(const char *text, int64_t least, int64_t most, int64_t *value);
/*
 * Parses "90", "1.5s", "5min", "1h 30m" or "2 days", from 1 ms to a year. A bare number is seconds.
 */
bool number_parse_duration(const char *text, int64_t *milliseconds);
/* Parses the same, and also "7y" or "2 years", up to 100 years. */
bool number_parse_period(const char *text, int64_t *milliseconds);
/* Parses "4096", "512M", "1.5 gb" or "2GiB", from 1 byte to 1 PiB. Units are powers of 1024. */
bool number_parse_size(const char *text, int64_t *bytes);
/* Formats a duration, such as "250ms", "1.5s" or "90s". */
const char *number_duration(int64_t milliseconds);
