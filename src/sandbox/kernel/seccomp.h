/* The seccomp deny-list. It leaves namespaces and mount(2) alone, so that vendors' sandboxes nest.
 */
#pragma once

#include "sandbox/plan/plan.h"

/* Installs the filter in the calling process. It needs no_new_privs. */
int seccomp_filter_apply(const struct plan *plan, struct error *err);
/* Writes it to `fd` as classic BPF, for a program that installs it itself. */
int seccomp_filter_export(const struct plan *plan, int fd, struct error *err);
/* For struct confinement_ops: root's filter asks the supervisor about openat2(). */
int filter_questions(void);
void seccomp_notify_handle(int questions);
