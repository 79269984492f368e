/*
 * The two lines that `cordon run` prints on standard error, one before the command and one after
 * it. Printed by the supervisor.
 */
#pragma once

#include "sandbox/run/run.h"

/*
 * Prints the launch line: the agent and whether it was checked, what the command can write, what
 * it can reach on the network, and then the plan's notes and gaps. The prominent ones follow on
 * lines of their own, even with `quiet`: a script is where nobody would notice the work left
 * undone.
 */
void run_lines_start(const struct plan *plan, bool quiet);
/*
 * Prints the closing line, if there is something to tell. With `quiet` it says only why the exit
 * code is not the command's own. `explained` means that the run had --explain. `outcome` says
 * what changed in the workspace, and may be NULL.
 */
void run_lines_end(const struct plan *plan, const struct run_result *result, bool quiet,
		   bool explained, const char *outcome);
