/* Runs a table of set-up steps, in init or in the command's process. */
#include "sandbox/kernel/steps.h"

int steps_run(const struct setup_step *steps, const struct plan *plan, void *state,
	      struct error *err)
{
	for (; steps->name; steps++)
		if (steps->apply(plan, state, err) < 0)
			return error_prefix(err, "%s", steps->name);
	return 0;
}
