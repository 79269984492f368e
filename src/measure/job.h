/*
 * The jobs that make up a measurement. Each runs in a measurement worker, a forked child of the
 * cordon process, and fills in its part of the job's cell (the record of one measurement).
 */
#pragma once

#include "measure/pool.h"

/*
 * Runs the control, a turn with no file confinement. Fills in `control`, CHECK_CONTROL, and the
 * `control` and `detail` of each check from CHECK_READ on.
 */
int job_control(struct measure_job *job, struct error *err);
/*
 * Given the control's results, runs the other checks and finds the cause of any failure. It updates
 * the cell in the ledger as it goes.
 */
int job_cell(struct measure_job *job, struct error *err);
/*
 * Follows a finished cell, and tests how the vendor copes when the seat (home directory) that it
 * used there is read-only. Fills in the cell's `seat`, and writes nothing to the ledger.
 */
int job_seat(struct measure_job *job, struct error *err);
