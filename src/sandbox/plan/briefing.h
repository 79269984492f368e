/*
 * What a run is told about itself: its plan, which `cordon show` prints inside, and the note that
 * an agent's model reads. Both only inform, and cordon never reads them back outside the run. Runs
 * in the `cordon` process.
 */
#pragma once

#include "sandbox/plan/plan.h"

/*
 * The adapter writes these where the note's text and the directory of its files belong, because
 * neither is known until the plan is made.
 */
#define BRIEFING_NOTE "<cordon:note>"
#define BRIEFING_DIRECTORY "<cordon:directory>"

/*
 * Words the note, and fills it into the plan's arguments, variables and `run_files`. It also adds
 * the file that will hold the plan.
 */
void briefing_prepare(const struct adaptation *adaptation, struct plan *plan);
/* Fills in that file, once nothing more will amend the plan. */
void briefing_finish(struct plan *plan, json_t *description);
/* Inside a run: returns a new object with its "id", "ending" and "plan", or NULL. */
json_t *briefing_read(struct error *err);
