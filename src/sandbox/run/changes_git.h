/*
 * Finds git repositories beneath the working directory that a run changed. The plan protects the
 * workspace's own repository and its submodules. Git would obey the hooks of any other repository
 * too, but the supervisor can only find those after the run.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/strv.h"

/*
 * Returns the time for nested_find()'s `since`, from the clock that the kernel stamps files with.
 */
struct timespec nested_now(void);
/*
 * Appends to `found` each checkout beneath `top` whose hooks, configuration or .git file changed at
 * or after `since`. The search is limited to about a hundredth of `duration_ms`, the length of the
 * run. Returns whether it covered the whole directory tree.
 */
bool nested_find(const char *top, struct timespec since, int64_t duration_ms, struct strv *found);
