/* What bubblewrap and container share: another program makes the boundary around cordon-entry. */
#pragma once

#include "sandbox/plan/plan.h"

/* Takes out each pinned link, since a launcher would follow it. See confine_cannot(). */
int runtime_drop_links(struct plan *plan, struct error *err);
/* A close-on-exec file in memory, to be read from its start. */
int runtime_memfd(const void *bytes, size_t length, struct error *err);

/*
 * Gives the entry the command and the seccomp filter, and has it check each mount. An entry that
 * is not there to answer leaves `err->errnum` at 0.
 */
int runtime_configure_entry(const struct plan *plan, int entry_fd, int *notify_fd,
			    struct error *err);
