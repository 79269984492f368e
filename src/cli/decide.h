/* What the dispatch to other machines must know of `cordon decide`. Runs in the `cordon` process.
 */
#pragma once

#include "sandbox/config/settings.h"

/* With --from, `decide` reads no configuration and asks no machine. */
extern const struct opt opt_from;
