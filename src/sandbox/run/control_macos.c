/*
 * macOS has no mark that a run's processes inherit and cannot shed. Seatbelt alone keeps a run from
 * the control channel, so an unconfined run can use it. Runs in init and the supervisor.
 */
#include "sandbox/run/control.h"

void control_mark_run(void)
{
}

bool control_is_outside_runs(pid_t pid)
{
	return pid > 0;
}
