/*
 * Works out which shape of policy `cordon measure` takes, from its options and the configuration
 * files. Runs in the `cordon` process.
 */
#pragma once

#include "measure/measure.h"

/* The options that shape a policy, besides --read. The list ends in NULL. */
extern const struct opt *const measure_policy_options[];

/*
 * Sets each subject's `policy` to the shape that `cordon run` would have in `workdir`, given the
 * flags in `settings`.
 */
int measure_policy_choose(const struct settings *settings, const char *workdir,
			  struct subjects *vendors, struct error *err);
