/*
 * Carrying the user's own files into a seat. A carried file is a copy without its secrets. It is
 * renewed at each launch, and never written back. The run may change its copy, and
 * nothing that the seat holds is lost when the copy is renewed. Runs in the supervisor.
 */
#pragma once

#include "sandbox/home/seat_files.h"

enum { CARRY_FILE_LIMIT = 8 << 20 };
/* Comparing lines takes quadratic time, so a longer file in the seat is set aside. */
enum { CARRY_MERGE_LINE_LIMIT = 10000 };

/*
 * Reads an original, at the absolute `path`. Returns 1, or 0 if there is none. It fails, with a
 * reason that suits struct omission, if the file is unreadable or too large, or if the way to it
 * leads through a link that an agent could have made: that link could lead to any secret.
 */
int carry_read(const char *path, const struct strv *agent_writable, struct buf *bytes,
	       struct error *err);
/* Returns the text that was last carried to `name` in the seat with these `records`, or NULL. */
const char *carry_last(const char *records, const char *name);
/* Returns the text of the seat's own file `name`, even while a copy displaces it, or NULL. */
const char *carry_own_text(const char *seat, const char *records, const char *name);
/*
 * A `merge` for a list in which the last line wins: the run's own lines, and then the user's. It
 * returns NULL if the run added a `[section]`, which would take the user's lines in.
 */
const char *carry_join_lines(const char *base, const char *in_seat, const char *original);
/*
 * Brings the seat's copies up to date with the plan's `carried`. If `alone`, it also removes each
 * copy that is no longer carried and that the run has not changed.
 */
int carry_apply(struct seat *seat, bool alone, struct error *err);
/* For a seat that another run is using: refuses --carry none if the seat holds carried files. */
int carry_check_shared(const struct plan *plan, struct error *err);
