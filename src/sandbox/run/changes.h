/* What a run left on disk, judged from outside: expected files, and changes worth reporting. */
#pragma once

#include <time.h>

#include "sandbox/run/run.h"

/* How each of the plan's `expect` and `watch` paths was before the run. */
struct snapshot {
	struct strv expect, watch;
	struct timespec taken;
};

struct snapshot changes_before(const struct plan *plan);
/* Once the tree is gone. It also sets aside each of the plan's `must_not_appear` paths that
 * appeared. */
void changes_after(const struct plan *plan, const struct snapshot *before,
		   struct run_result *result);
