/* Which cells there are to take. */
#pragma once

#include "measure/measure.h"

/*
 * Appends a subject with only `vendor` and `installation` for each vendor on PATH or built in. One
 * that is there but cannot be located adds a sentence to `passed_over`. A broken profile is a
 * failure, which leaves the others appended.
 */
int subjects_found(struct subjects *found, struct strv *passed_over, struct error *err);
/* Appends `subject` once for each boundary and each state of its sandbox that `choice` allows. */
void subjects_spread(struct subject subject, const struct boundaries *boundaries,
		     enum sandbox_choice choice, struct subjects *subjects);
/* Gives `proc` a launcher, as typed in `workdir`. The files that it names are its installation. */
int subject_set_launcher(struct subject *subject, const struct strv *words, const char *workdir,
			 struct error *err);
/*
 * Appends a blank for each cell that `cordon measure` would take here, and that no cell of this
 * machine's in `cells` fills. It runs no vendor, but may try each confinement.
 */
void measure_blanks(struct cells *cells);
