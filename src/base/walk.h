/*
 * A bounded walk, in the supervisor, of a directory tree that may be huge or written by an agent.
 * It does not descend into symbolic links.
 */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>

/*
 * The callback receives each entry with its DT_ type. For a directory, it returns whether to
 * descend.
 */
typedef bool walk_visit(const char *directory, const char *name, unsigned char type, void *context);

/*
 * Visits at most `limit` entries, the shallowest first. Returns false if the limit cut the walk
 * short or a directory could not be read.
 */
bool walk_tree(const char *tree, size_t limit, walk_visit *visit, void *context);

/* Works as readdir() does, but skips "." and "..". At the end of the directory, errno is 0. */
const struct dirent *walk_next(DIR *directory);
