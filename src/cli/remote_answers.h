/* What far cordons answered, printed as the same verb prints here. None of it is trusted. */
#pragma once

#include "fleet/client.h"

struct answers {
	struct fleet_calls calls;
	bool several; /* The user asked a group, even if it has one member. */
	bool json;
};

/* Each machine's own complaints, and why it failed. */
void answers_say_errors(const struct answers *answers);

/* These return the verb's exit code. */
int answers_print_probes(const struct answers *answers);
int answers_print_cells(const struct answers *answers);
int answers_print_decisions(const struct answers *answers);
