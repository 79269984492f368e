/*
 * A cell (one measurement) is stale once the vendor's files, its profile, the kernel or cordon's
 * enforcing code has changed. These functions decide that, in the cordon process and in measurement
 * workers. A launcher is the user's own confining command, given after `measure --`.
 */
#pragma once

#include <sys/stat.h>

#include "adapter/vendor.h"
#include "ledger/cell.h"

/* Tells whether `path` is a regular file outside /proc, /sys and /dev, and fills `status` if so. */
bool launcher_is_file(const char *path, struct stat *status);
/* Sets the installation's `own` and `stamp` from the files that the launcher's words name. */
void launcher_files(const struct strv *launcher, struct installation *installation);

/* Tells whether the cell belongs to this machine. */
bool cell_is_local(const struct cell *cell);
/*
 * Returns why `cell`, which was measured on this machine, no longer applies to `installation`, or
 * NULL if it still does. No file is read unless the installation's stamp has changed.
 */
const char *stale_against(const struct cell *cell, const struct vendor *vendor,
			  const struct installation *installation);
/* Sets `stale` on each of this machine's cells, comparing with the vendor that is on PATH now. */
void stale_mark(struct cells *cells);
