/*
 * Prints what remote cordons answered, as the same verb prints locally. The answers are untrusted
 * input. Runs in the `cordon` process.
 */
#pragma once

#include "fleet/client.h"

struct answers {
	struct fleet_calls calls;
	bool several; /* The user asked a group, even if it has one member. */
	bool json;
};

/* Prints each machine's standard error, and the reason for each call that failed. */
void answers_say_errors(const struct answers *answers);

/* These print the answers to `probe`, `measure` and `decide`, and return the verb's exit code. */
int answers_print_probes(const struct answers *answers);
int answers_print_cells(const struct answers *answers);
int answers_print_decisions(const struct answers *answers);
