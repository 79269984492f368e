/* Waits for and tests flock() locks on open files, for any process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Waits up to `timeout_ms` for a lock of LOCK_SH or LOCK_EX. Returns 0, or -1 with errno, which is
 * EWOULDBLOCK if the time ran out.
 */
int lock_wait(int fd, int operation, int64_t timeout_ms);
/* Whether the file is locked exclusively. If it is not, `fd` now holds a shared lock. */
bool lock_is_held(int fd);
