/*
 * The channel on which `cordon allow` talks to a live run's supervisor.
 *
 * It is made of files in the run's directory (see live.h), and not of a socket. Every confinement
 * keeps a run from opening those files, whereas Landlock alone does not stop connect(). The
 * directory's mode keeps other users out.
 *
 * The client writes one line of JSON to a new file, locks that file and writes a byte to a FIFO.
 * The supervisor unlinks the file and appends its answer as a second line. The lock shows that the
 * client still waits, and tells the supervisor which process asks.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/json.h"

enum { CONTROL_MESSAGE_LIMIT = 4 << 20 };

/* Returns a new reference to the answer to `request`, which is not yet validated. */
typedef json_t *control_handler(void *context, const json_t *request);

/* In the supervisor: returns the descriptor to poll, or -1 if the FIFO cannot be made. */
int control_open(const char *directory);
/* In the supervisor, when that descriptor is readable: answers each request that waits. */
void control_serve(int fifo, const char *directory, control_handler *handle, void *context);
/* Returns a new answer that makes control_call() fail with `err`. */
json_t *control_failure(const struct error *err);
/*
 * In the client: sends `request` to the live run `id`, and sets `*answer` to a new reference if an
 * answer came. It fails if none did, or if the answer is a control_failure().
 */
int control_call(const char *id, const json_t *request, json_t **answer, struct error *err);

/*
 * An unconfined run can open any file of the user's, so the supervisor also checks who asks. Init
 * calls control_mark_run(), and every process of the run inherits that mark.
 */
void control_mark_run(void);
/* Whether `pid` is known not to be in a run. The run that encloses the caller does not count. */
bool control_is_outside_runs(pid_t pid);
