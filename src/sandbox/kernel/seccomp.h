/*
 * The command's seccomp filter, which is a deny-list. It allows namespaces and mount(), so that an
 * agent's own sandbox can work inside cordon's. Each function names the process that calls it.
 */
#pragma once

#include "base/fd.h"
#include "sandbox/plan/plan.h"

/*
 * The command's process: installs the filter. The process must have no_new_privs. If the filter
 * refers calls to the supervisor, `notify` receives the descriptors that listener.h lists.
 */
int seccomp_filter_apply(const struct plan *plan, struct fd_list *notify, struct error *err);
/* The shim: writes the filter to `fd` as classic BPF, for cordon-entry to install. */
int seccomp_filter_export(const struct plan *plan, int fd, struct error *err);
