/*
 * Carrying the user's own files into a seat. A carried file is a copy without its secrets. It is
 * renewed at each launch, and never written back. The run may change its copy, and
 * nothing that the seat holds is lost when the copy is renewed. Runs in the supervisor.
 */
#pragma once

#include "sandbox/home/seat_files.h"

enum { CARRY_FILE_LIMIT = 8 << 20 };

/*
 * Reads an original, at the absolute `path`. Returns 1, or 0 if there is none. It fails, with a
 * reason that suits struct omission, if the file is unreadable or too large, or if the way to it
 * leads through a link that an agent could have made: that link could lead to any secret.
 */
int carry_read(const char *path, const struct strv *agent_writable, struct buf *bytes,
	       struct error *err);
/* Returns the text that was last carried to `name` in the seat with these `records`, or NULL. */
const char *carry_last(const char *records, const char *name);
/*
 * Brings the seat's copies up to date with the plan's `carried`. If `alone`, it also removes each
 * copy that is no longer carried and that the run has not changed.
 */
int carry_apply(struct seat *seat, bool alone, struct error *err);
/* For a seat that another run is using: refuses --carry none if the seat holds carried files. */
int carry_check_shared(const struct plan *plan, struct error *err);
