/*
 * Seats are the persistent home directories of runs, kept in the state directory. Runs in the
 * supervisor.
 */
#pragma once

#include "base/error.h"

#define SEAT_TRADE_OFF \
	"a run can rewrite its own profile in the seat, and the next run on that seat inherits it"

/*
 * The real path of a vendor's seat or, if `vendor` is NULL, of the seat for plain commands in
 * `workdir`. `name` is the value of --seat, or NULL. The directory is not created.
 */
const char *seat_path(const char *vendor, const char *name, const char *workdir, struct error *err);
/* The directory for cordon's records about a seat. It lies beside the seat, out of every grant. */
const char *seat_records_path(const char *seat);
