/* Measures the disk space that a tree takes, which an agent may be changing. Runs in `cordon`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How many entries of one tree are counted. */
enum { DISK_ENTRY_LIMIT = 2000000 };

struct disk_usage {
	uint64_t bytes;
	bool partial; /* Part of the tree was unreadable, too deep or past the limit. */
};

/* Follows no symbolic link, in the last component of `path` or beneath it. */
struct disk_usage disk_usage(const char *path);
/* Formats a size, such as "512 B" or "1.5 GiB". */
const char *disk_size_text(uint64_t bytes);
/*
 * Names the largest parts of the state directory `state`, as "PATH (SIZE), ...". Each seat is a
 * part. Returns "" if it is empty.
 */
const char *disk_largest_in_state(const char *state);
