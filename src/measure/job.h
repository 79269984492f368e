/* The jobs that make up a measurement. Each fills its part of the job's cell. */
#pragma once

#include "measure/pool.h"

/* The turn without our file boundary: `control`, and that check. */
int job_control(struct measure_job *job, struct error *err);
/* Given those: the other checks, the cause and the seat. It amends the ledger as it goes. */
int job_cell(struct measure_job *job, struct error *err);
/* Given those: what a used, read-only seat does to the vendor, in `seat`. It records nothing. */
int job_seat(struct measure_job *job, struct error *err);
