/* Whether a cell still applies to this machine. */
#pragma once

#include <sys/stat.h>

#include "ledger/cell.h"
#include "adapter/vendor.h"

/* Whether a word of a launcher names a regular file outside /proc, /sys and /dev. */
bool launcher_is_file(const char *path, struct stat *status);
/* Sets `own` and `stamp` from the files that a subject's launcher names. */
void launcher_files(const struct strv *launcher, struct installation *installation);

bool cell_is_local(const struct cell *cell);
/*
 * Why `cell`, which was taken on this machine, says nothing of `installation` as it is now; NULL if
 * it still applies. It costs no more than comparing text unless the files' stamp has changed.
 */
const char *stale_against(const struct cell *cell, const struct vendor *vendor,
			  const struct installation *installation);
/* Sets `stale` on each cell of this machine's, against the vendor that PATH finds now. */
void stale_mark(struct cells *cells);
