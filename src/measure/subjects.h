/*
 * Lists the subjects that this machine could measure: each vendor in each boundary. Runs in the
 * cordon process.
 */
#pragma once

#include "measure/measure.h"

/*
 * Appends a subject, with only `vendor` and `installation` set, for each vendor that is on PATH or
 * built in. A vendor whose command exists but whose files cannot be located adds a sentence to
 * `passed_over`. A broken profile returns -1, but the other vendors are still appended.
 */
int subjects_found(struct subjects *found, struct strv *passed_over, struct error *err);
/* Appends `subject` once for each boundary and each state of its sandbox that `choice` allows. */
void subjects_spread(struct subject subject, const struct boundaries *boundaries,
		     enum sandbox_choice choice, struct subjects *subjects);
/*
 * Gives the vendor `proc` a launcher, the command after `measure --`, as typed in `workdir`. The
 * files that the launcher names become the subject's installation.
 */
int subject_set_launcher(struct subject *subject, const struct strv *words, const char *workdir,
			 struct error *err);
/*
 * Appends a blank for each cell that `cordon measure` would measure here and that `cells` lacks for
 * this machine. It runs no vendor, but may probe each confinement.
 */
void measure_blanks(struct cells *cells);
