/*
 * Mounts a private copy again after a program on the host has replaced the file beneath it, which
 * removes the mount. Runs in the supervisor, and in a child of it.
 */
#pragma once

#include "sandbox/plan/plan.h"

/*
 * `mounts` is the run's mount namespace. Namespaces that the command has made for itself are not
 * reached. Unless `certain`, nothing is done while each real path still has its planned inode.
 * Returns whether every copy is in place.
 */
bool remount_copies(const struct plan *plan, int mounts, bool certain);
