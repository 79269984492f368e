/*
 * Turns a plan into a Landlock ruleset and enforces it. The plan's "port fence" limits TCP
 * connections to the listed host ports; a measurement uses it where there is no network namespace.
 */
#pragma once

#include "sandbox/plan/plan.h"

/*
 * Supervisor: refuses a port fence if this kernel's Landlock has no TCP rules. Adds a gap to the
 * plan if the run shares the host's network and abstract sockets cannot be blocked.
 */
int landlock_rules_check_network(struct plan *plan, struct error *err);
/*
 * The command's process: enforces only the rules for a run that shares the host's network, which
 * are the block on the host's abstract sockets, and the TCP rules of the port fence or the socket
 * broker. Files are not restricted.
 */
int landlock_rules_apply_network(const struct plan *plan, struct error *err);
/*
 * The command's process: enforces the network rules and the file rules, and blocks signals to
 * processes outside the run.
 */
int landlock_rules_apply(const struct plan *plan, struct error *err);
