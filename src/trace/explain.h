/*
 * Turns the system calls that failed in a run into the cordon flags that would have allowed them,
 * for --explain. Runs in the supervisor.
 */
#pragma once

#include "trace/trace.h"

struct explain_advice {
	const struct failure *failure;
	/* The narrowest flag that would help, quoted for a shell, or NULL. */
	const char *flag;
	const char *why; /* The explanation, when there is no flag. */
	/* A program only looked for this dotfile or directory, and went on without it. */
	bool probed;
};

struct explain_advice_list {
	struct explain_advice *at;
	size_t count;
};

/* Returns one entry for each distinct operand and advice, with the fatal failures first. */
struct explain_advice_list explain_advise(const struct trace *trace, const struct plan *plan);
