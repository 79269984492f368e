/* The seccomp deny-list. It leaves namespaces and mount(2) alone, so that vendors' sandboxes nest.
 */
#pragma once

#include "sandbox/plan/plan.h"

/*
 * Installs the filter in the calling process, which must have no_new_privs. Root's filter asks the
 * supervisor about openat2(), and `*notify_fd` is then set to the descriptor for that.
 */
int seccomp_filter_apply(const struct plan *plan, int *notify_fd, struct error *err);
/* Writes it to `fd` as classic BPF, for a program that installs it itself. */
int seccomp_filter_export(const struct plan *plan, int fd, struct error *err);
/* Supervisor: answers one request on `notify_fd`. */
void seccomp_notify_handle(int notify_fd);
