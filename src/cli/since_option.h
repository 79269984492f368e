/* --since, for the verbs that choose runs. Runs in the `cordon` process. */
#pragma once

#include "sandbox/config/settings.h"

extern const struct opt opt_since;

/* Sets `*since_ms` to the option's time, or to INT64_MIN if it was not given. */
int since_option_read(const struct settings *settings, int64_t *since_ms, struct error *err);
