/* Directories for one run or measurement, which are removed even if cordon is killed. */
#pragma once

#include "base/error.h"

struct scratch {
	const char *path; /* Real, mode 0700. */
	int lock;	  /* Held while it is in use, also by a forked child. */
};

/*
 * Where the scratch directory named `id` goes: in the state directory, unless that is too long for
 * a run's TMPDIR or, for a measurement, beneath /tmp, which vendors' sandboxes treat specially.
 */
const char *scratch_path(const char *id, struct error *err);
int scratch_create(const char *id, struct scratch *scratch, struct error *err);
void scratch_remove(struct scratch *scratch);
/* Removes the directories of processes that died. Every verb starts with it. */
void scratch_sweep(void);
