/* Finishes the work of any cordon that was killed. Runs in the `cordon` process. */
#pragma once

/* Removes its scratch directories, cgroups and firewall rules, and reviews its workspace. */
void sweep_after_killed(void);
