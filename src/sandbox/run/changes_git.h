/*
 * Repositories beneath the working directory. The plan protects the workspace's own and its
 * submodules; any other can only be found afterwards, and git would obey its hooks too.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/strv.h"

/* The time to give nested_find(), on the clock that stamps files. */
struct timespec nested_now(void);
/*
 * Appends each checkout beneath `top` whose hooks, configuration or pointer changed from `since`
 * on. The search grows with the run's duration, of which it takes about a hundredth. Returns
 * whether it saw the whole tree.
 */
bool nested_find(const char *top, struct timespec since, int64_t duration_ms, struct strv *found);
