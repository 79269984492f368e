/*
 * Which runs are live, and which process supervises each. A supervisor keeps a short summary of its
 * run in its live directory (see live.h), and holds an fcntl() lock on that file for as long as the
 * run lasts. The kernel drops the lock however the supervisor ends, and tells others which
 * process holds it. No process id is stored, so none can be stale. Runs in the `cordon` process.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/json.h"

/*
 * Writes the summary of run `id`, whose plan_to_json() is `plan`, and locks it. Returns the
 * descriptor that holds the lock, or -1. Closing any other descriptor of that file would drop the
 * lock too, so a supervisor must not call the functions below.
 */
int roster_join(const char *directory, const char *id, const json_t *plan, struct error *err);
/* Tells others that the run is only being recorded, and must not be signalled. `fd` may be -1. */
void roster_command_ended(int fd);
/*
 * Returns a new array of this user's live runs, newest first. Each has "id", "pid" and a part of
 * "plan". The "pid" is null if the supervisor is outside the caller's pid namespace.
 */
json_t *roster_list(void);
/*
 * Sends a signal to the supervisor of run `id`, and to no other process. Returns 1, 0 if the run's
 * command is over, or -1.
 */
int roster_signal(const char *id, int number, struct error *err);
/* Whether the command of run `id` may still be running. */
bool roster_has(const char *id);
