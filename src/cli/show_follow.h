/* `cordon show --follow`. Runs in the `cordon` process. */
#pragma once

#include "base/error.h"

/*
 * Prints the events of the run `id`, first those so far and then each new one, until the run is
 * over. With `json` it prints each event as one line of JSON.
 */
int show_follow(const char *id, bool json, struct error *err);
