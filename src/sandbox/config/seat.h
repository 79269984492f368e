/* Seats: the persistent homes, under the state directory. */
#pragma once

#include "base/error.h"

#define SEAT_TRADE_OFF \
	"a run can rewrite its own profile in the seat, and the next run on that seat inherits it"

/*
 * The real path of a vendor's seat, or with `vendor` NULL of a workspace's. `name` is --seat's, or
 * NULL. The directory is not made.
 */
const char *seat_path(const char *vendor, const char *name, const char *workdir, struct error *err);
