/* `cordon verify --runs` checks this machine's record of runs. Runs in the `cordon` process. */
#pragma once

#include "sandbox/config/settings.h"

extern const struct opt opt_verify_runs, opt_verify_log;

/* Prints what it finds. Returns 0, 1 if a run has a fault, or -1. */
int verify_runs(const struct settings *settings, struct error *err);
