/* A plan as a Landlock domain. */
#pragma once

#include "sandbox/plan/plan.h"

/* Refuses a port fence that this kernel lacks, and reports a shared network's gap. */
int landlock_rules_check_network(struct plan *plan, struct error *err);
/* Only what a shared network needs: the scope on abstract sockets, and the port fence. */
int landlock_rules_apply_network(const struct plan *plan, struct error *err);
/* That, and the file rules. */
int landlock_rules_apply(const struct plan *plan, struct error *err);
