/*
 * `cordon run --explain` lists what the sandbox refused, as strace saw it. It never allows anything
 * by itself. Runs in the `cordon` process.
 */
#pragma once

#include "sandbox/run/run.h"

struct explain;

/* The definition of --explain. */
extern const struct opt opt_explain;

/*
 * Call it after the gate and before run_prepare(). Puts strace in the request's wrapper, replaces
 * its settings with a copy that grants strace's pipe, and fills `reader` for struct run_io. Without
 * strace the request stays as it is, and the report says "not observed". NULL on failure.
 */
struct explain *explain_begin(struct request *request, struct fd_reader *reader, struct error *err);
/*
 * After run_execute(): prints the list, and returns a new reference to it for the journal. With a
 * NULL `plan`, for a command that never started, it only cleans up and returns NULL.
 */
json_t *explain_end(struct explain *explain, const struct plan *plan);
