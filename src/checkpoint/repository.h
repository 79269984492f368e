/*
 * Finds git's directories by their contents, and decides which of their files would make git
 * execute something that a run chose. Runs in the `cordon` process.
 */
#pragma once

#include "checkpoint/inquiry.h"

/* Whether a file called `name` in `directory` could mark a repository, or be obeyed in one. */
bool repository_name_matters(const char *directory, const char *name);
/* Sets `entry` aside if it is a hook, a configuration or a pointer that must not stay. */
void repository_review(struct inquiry *inquiry, const struct entry *entry);
/*
 * Whether every setting in the configuration file `entry` is harmless, or, if `had_effect`, was
 * there at the checkpoint. If not, `kept` is a file of those that are, or NULL if there are none.
 */
bool repository_config_is_harmless(struct inquiry *inquiry, const struct entry *entry,
				   bool had_effect, const char **kept);
