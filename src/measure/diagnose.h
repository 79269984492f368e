/*
 * Finds the system call at which a confined turn (one launch of an agent) failed or hung, by
 * comparing strace output. It has no knowledge of particular vendors or causes. Runs in a
 * measurement worker.
 */
#pragma once

#include "measure/turn.h"

/*
 * Repeats `confined` under strace. It traces `control` and the baseline too, so that calls which
 * also fail there can be ignored. Reads `cause->words` and fills in the rest of `cause`. Sets
 * `*transient` if the failure did not happen again.
 */
int diagnose_turn(const struct turn *confined, const struct turn *control, bool hung,
		  struct cell_cause *cause, bool *transient, struct error *err);
/*
 * Does the comparison alone, on finished traces. Failures in the `count` traces at `references` are
 * ignored. `hung_ms` is the deadline of a turn that hung, and otherwise 0.
 */
void diagnose_traces(const struct trace *confined, const struct trace *references, size_t count,
		     int64_t hung_ms, struct cell_cause *cause);
