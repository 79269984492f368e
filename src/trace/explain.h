/* From the calls that failed in a run to the flags that would have let them through. */
#pragma once

#include "trace/trace.h"

struct explain_advice {
	const struct failure *failure;
	const char *flag; /* The narrowest, quoted for a shell; NULL if none would help. */
	const char *why;  /* With no flag: the reason. */
};

struct explain_advice_list {
	struct explain_advice *at;
	size_t count;
};

/* One entry for each operand and answer: first those after which a process gave up. */
struct explain_advice_list explain_advise(const struct trace *trace, const struct plan *plan);
