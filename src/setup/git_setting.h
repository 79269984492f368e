/*
 * The one setting that `cordon setup` offers for the user's own git: safe.bareRepository=explicit.
 * Runs in the `cordon` process.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Whether there is a git that is safe to run, and the user has given the key no value at all. */
bool git_setting_is_missing(void);
int git_setting_add(struct error *err);
/* Only a value that git_setting_add() wrote is ever removed. */
bool git_setting_was_added(void);
int git_setting_remove(struct error *err);
