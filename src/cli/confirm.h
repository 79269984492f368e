/* Asking the user before a verb removes or overwrites something. Runs in the `cordon` process. */
#pragma once

#include "sandbox/config/settings.h"

extern const struct opt opt_yes;

/*
 * Returns 1 to go ahead: --yes was given, or the user answered `question` with yes at a terminal.
 * Returns 0 for any other answer. With neither --yes nor a terminal it fails as a usage error.
 */
int confirm(const struct settings *settings, const char *question, struct error *err);
