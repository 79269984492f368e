/* Detects network file systems, where SQLite's WAL mode is unsafe. Runs in any cordon process. */
#pragma once

#include <stdbool.h>

/* Tells whether `directory` is on a file system that other hosts may use too, such as NFS. */
bool volume_is_shared(const char *directory);
