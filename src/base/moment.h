/* Points in time as people write them, for any process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Parses "2026-03-01", "2026-03-01 14:30", RFC 3339, "@SECONDS", "today", "yesterday", "7d" or "2
 * hours ago" into milliseconds since 1970. A time without a zone is local.
 */
bool moment_parse(const char *text, int64_t *time_ms);
