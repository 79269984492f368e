/* Calls each layer's own clean-up. Runs in the `cordon` process. */
#include "cli/sweep.h"

#include "cli/run_checkpoint.h"
#include "sandbox/egress/rung.h"
#include "sandbox/run/scratch.h"

void sweep_after_killed(void)
{
	scratch_sweep();
	rung_sweep();
	run_checkpoint_recover();
}
