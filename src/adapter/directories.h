/*
 * The directories that a vendor's own flags and settings add to its workspace. This header is
 * private to src/adapter, and its function runs in the supervisor.
 */
#pragma once

#include "adapter/vendor.h"

/* Adds a note for each directory after a flag of the profile's `add_dir` that is not granted. */
void directories_check(const struct vendor *vendor, struct request *request);
