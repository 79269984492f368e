/*
 * The files that hold profiles. This header is private to src/adapter, and its functions run in the
 * supervisor or a measurement worker.
 */
#pragma once

#include "adapter/vendor.h"

/*
 * Lists NAME=FILE for each profile: the user's, then the system's, then the built-in ones. Under a
 * floor the user's come last. A profile hides any later one with the same name. On failure, lists
 * all that could be read.
 */
int profile_files(struct strv *files, struct error *err);
/* These two return the parts of one NAME=FILE. */
const char *profile_entry_name(const char *entry);
const char *profile_entry_file(const char *entry);
/* Tells which of the three directories holds `file`. */
enum profile_source profile_source_of(const char *file);
/*
 * Returns the file of the profile that the key `extends` names, or NULL on failure. `chain` holds
 * the files read so far, and ends with the one that has the key.
 */
const char *profile_extended_file(const struct node *extends, const struct strv *chain,
				  struct error *err);
