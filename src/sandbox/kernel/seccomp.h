/*
 * The command's seccomp filter, which is a deny-list. It allows namespaces and mount(), so that an
 * agent's own sandbox can work inside cordon's. Each function names the process that calls it.
 */
#pragma once

#include "sandbox/plan/plan.h"

/*
 * The command's process: installs the filter. The process must have no_new_privs. When root started
 * the run, the filter refers openat2() to the supervisor, and `*notify_fd` is set to the
 * notification descriptor. Otherwise `*notify_fd` is left unchanged.
 */
int seccomp_filter_apply(const struct plan *plan, int *notify_fd, struct error *err);
/* The shim: writes the filter to `fd` as classic BPF, for cordon-entry to install. */
int seccomp_filter_export(const struct plan *plan, int fd, struct error *err);
/* Supervisor: answers one openat2() notification, with EPERM if the mode is setuid or setgid. */
void seccomp_notify_handle(int notify_fd);
