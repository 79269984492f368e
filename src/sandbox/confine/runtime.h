/*
 * Shared code for `bubblewrap` and `container`, in which a runtime (bwrap, podman or docker) makes
 * the boundary and starts cordon-entry inside it. Each function names the process that calls it.
 */
#pragma once

#include "base/fd.h"
#include "sandbox/plan/plan.h"

/*
 * Supervisor: removes each rule that pins a symbolic link, because a runtime would follow the link
 * and mount its target. Each becomes a gap or a refusal: see confine_cannot().
 */
int runtime_drop_links(struct plan *plan, struct error *err);
/* The shim: returns a close-on-exec memfd that holds `bytes` and is positioned at its start. */
int runtime_memfd(const void *bytes, size_t length, struct error *err);

/*
 * The shim: sends cordon-entry the command and the seccomp filter, and waits while it checks each
 * mount and installs the filter. `notify` is as for seccomp_filter_apply().
 * If cordon-entry does not answer, this fails with `err->errnum` at 0.
 */
int runtime_configure_entry(const struct plan *plan, int entry_fd, struct fd_list *notify,
			    struct error *err);
