/* What bubblewrap and container share: another program makes the boundary around cordon-entry. */
#pragma once

#include "sandbox/plan/plan.h"

/* The real paths that the run can write: no launcher may lie in them. */
struct strv runtime_writable(const struct plan *plan);
/* Takes out each pinned link, since a launcher would follow it. See confine_cannot(). */
int runtime_drop_links(struct plan *plan, struct error *err);
/* Whether the directory above `path` is the launcher's own, so that `path` has to be made. */
bool launcher_makes(const struct plan *plan, const char *path);
/* A close-on-exec file in memory, to be read from its start. */
int runtime_memfd(const void *bytes, size_t length, struct error *err);

/*
 * Gives the entry the command and the seccomp filter, and has it check each mount. An entry that
 * is not there to answer leaves `err->errnum` at 0.
 */
int runtime_configure_entry(const struct plan *plan, int line, struct error *err);
/* For struct confinement_ops, after that. */
int launcher_questions(void);
